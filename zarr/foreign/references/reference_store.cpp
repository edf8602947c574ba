#include "zarr/foreign/references/reference_store.hpp"

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/context.hpp"
#include "core/error.hpp"
#include "zarr/foreign/references/target_reader.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr::references {
namespace {

class ReferenceStore final : public Store {
 public:
  ReferenceStore(ReferenceSet set, const Location& file, const Context& context, UrlOpener open_url)
      : set_(std::move(set)),
        file_(file),
        context_(context),
        resolver_(file, Access::of(context).options.reference_roots, std::move(open_url)),
        requests_(count_requests()),
        reader_(set_, resolver_, requests_ != 0) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    require_key(key);
    const std::size_t position = first_from(key);
    if (position == set_.references.size() || set_.references[position].key != key) return nullptr;
    return value_at(position, first);
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    require_prefix(prefix);
    std::vector<StoreEntry> entries;
    // Only its target knows the size of a whole file. These are positions of entry and reference.
    std::vector<std::pair<std::size_t, std::size_t>> unsized;
    for (std::size_t next = first_from(prefix);
         next < set_.references.size() && set_.references[next].key.starts_with(prefix);) {
      const Reference& reference = set_.references[next];
      const std::size_t slash = reference.key.find('/', prefix.size());
      if (slash == std::string::npos) {
        if (reference.kind == Reference::Kind::whole_file)
          unsized.emplace_back(entries.size(), next);
        entries.push_back({reference.key.substr(prefix.size()), false, reference.length});
        ++next;
      } else {
        entries.push_back({reference.key.substr(prefix.size(), slash - prefix.size()), true});
        next = first_from(reference.key.substr(0, slash) + static_cast<char>('/' + 1));
      }
    }
    const Scheduler scheduler =
        requests_ != 0 ? Access::of(context_).scheduler.widened(requests_) : Scheduler();
    scheduler.parallel_for(unsized.size(), [&](std::uint64_t i) {
      entries[unsized[i].first].size =
          value_at(unsized[i].second, {FirstRead::Part::head, 1})->size();
    });
    for (const StoreEntry& entry : entries) {
      if (!visit(entry)) return;
    }
  }

  StoreTraits traits() const override {
    return {.listable = true, .concurrent_requests = requests_};
  }
  std::string describe(std::string_view key) const override { return file_.show(key); }
  std::string identity(std::string_view prefix) const override {
    return file_.store->identity(file_.prefix).append(prefix);
  }

 private:
  /// The position of the first reference whose key is not less than `key`.
  std::size_t first_from(std::string_view key) const {
    const auto found = std::ranges::lower_bound(
        set_.references, key, {}, [](const Reference& one) { return std::string_view(one.key); });
    return static_cast<std::size_t>(found - set_.references.begin());
  }

  std::shared_ptr<Blob> value_at(std::size_t position, const FirstRead& first) const {
    const Reference& reference = set_.references[position];
    if (reference.kind == Reference::Kind::inline_value)
      return Blob::of(set_.inline_values.slice(reference.offset, reference.length), "inline");
    return with_key(describe(reference.key), [&] { return reader_.open(position, first); });
  }

  /// The store has the latency of its first remote target, or else of the reference file.
  unsigned count_requests() const {
    for (const std::string& name : set_.targets) {
      try {
        if (resolver_.has_known_host(name))
          return resolver_.resolve(name).store->concurrent_requests();
      } catch (const Error&) {
        continue;  // A read of that target reports the error.
      }
    }
    return file_.store->concurrent_requests();
  }

  const ReferenceSet set_;
  const Location file_;
  const Context context_;
  const TargetResolver resolver_;
  const unsigned requests_;
  const TargetReader reader_;
};

}  // namespace

std::shared_ptr<Store> reference_store(ReferenceSet set, const Location& file,
                                       const Context& context, UrlOpener open_url) {
  return std::make_shared<ReferenceStore>(std::move(set), file, context, std::move(open_url));
}

}  // namespace omnizarr::references
