#include "zarr/zip/zip_store.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/quirks.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/sorted_keys.hpp"
#include "zarr/zip/zip_names.hpp"

namespace omnizarr {
namespace {

std::vector<StoreEntry> zip_entries_below(const ZipContent::Entries& keys,
                                          std::string_view prefix) {
  return entries_below(keys, prefix, [](const ZipEntry& entry) { return entry.size; });
}

class ZipReader final : public ZipStore {
 public:
  ZipReader(ZipContent content, std::string shown, unsigned concurrent_requests)
      : ZipStore(std::move(shown)),
        content_(std::move(content)),
        concurrent_requests_(concurrent_requests) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& /*first*/) const override {
    return content_.open(key);
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    for (const StoreEntry& entry : with_key(shown(), [&] { return content_.list(prefix); })) {
      if (!visit(entry)) return;
    }
  }

  StoreTraits traits() const override {
    return {.listable = true, .concurrent_requests = concurrent_requests_};
  }
  std::vector<Quirk> quirks() const override { return content_.all_quirks(); }
  std::vector<Error> faults(std::string_view prefix) const override {
    return content_.faults(prefix);
  }

 private:
  const ZipContent content_;
  const unsigned concurrent_requests_;
};

}  // namespace

ZipContent ZipContent::read(const std::shared_ptr<const Blob>& file, bool is_remote) {
  ZipDirectory directory = read_zip_directory(file);
  ZipContent content;
  content.comment = std::move(directory.comment);
  const auto note = [&](QuirkId id, std::string_view name, std::string_view what) {
    const std::string kind(quirk_kind(id).name);
    if (std::ranges::count(content.quirks, kind, &Quirk::id) != 0) return;
    content.quirks.push_back(
        {.id = kind, .detail = fmt::format("the zip entry {} {}", quote_json(name), what)});
  };
  // A leading slash on every name is a writer's habit; on some, it points elsewhere.
  const auto is_absolute = [](const auto& named) { return named.first.starts_with('/'); };
  const bool all_absolute = std::ranges::all_of(directory.entries, is_absolute);
  for (auto& named : directory.entries) {
    auto& [name, entry] = named;
    const bool is_folder = is_zip_folder(name);
    auto key = is_absolute(named) && !all_absolute ? std::nullopt : zip_key_of(name);
    if (is_folder || !key || key->starts_with(macos_folder)) {
      if (!is_folder) note(QuirkId::stray_file, name, key ? "is macOS's own" : "leads outside");
      content.others.insert_or_assign(name, entry);
      continue;
    }
    if (!content.keys.insert_or_assign(*key, entry).second) {
      note(QuirkId::zip_duplicate_entry, name, "occurs more than once");
    }
    name = std::move(*key);
  }
  content.audit = std::make_shared<ZipAudit>(std::move(directory.entries), file->size(), is_remote);
  return content;
}

std::shared_ptr<Blob> ZipContent::open(std::string_view key) const {
  require_key(key);
  const auto found = keys.find(key);
  if (audit) audit->check_lookup(key, found != keys.end());
  return found == keys.end() ? nullptr : open_zip_entry(found->second);
}

std::vector<StoreEntry> ZipContent::list(std::string_view prefix) const {
  require_prefix(prefix);
  std::vector<StoreEntry> entries = zip_entries_below(keys, prefix);
  if (audit) audit->check_listing(prefix, entries);
  return entries;
}

std::string ZipContent::top_folder() const {
  std::string top;
  while (true) {
    std::vector<StoreEntry> entries = zip_entries_below(keys, top);
    std::erase_if(entries, [](const StoreEntry& entry) { return is_macos_file(entry.name); });
    if (entries.size() != 1 || !entries[0].is_prefix) break;
    top += entries[0].name + "/";
  }
  const auto is_node_below = [&](const auto& named) {
    return named.first.starts_with(top) && is_node_document(named.first);
  };
  return !top.empty() && std::any_of(keys.begin(), keys.end(), is_node_below) ? top : "";
}

std::vector<Quirk> ZipContent::all_quirks() const {
  std::vector<Quirk> all = quirks;
  if (const std::string top = top_folder(); !top.empty()) {
    all.push_back({.id = std::string(quirk_kind(QuirkId::zip_top_folder).name),
                   .key = top,
                   .detail = "everything in the zip file is under " + quote_json(top)});
  }
  return all;
}

std::vector<Error> ZipContent::faults(std::string_view prefix) const {
  std::vector<Error> errors;
  if (!audit) return errors;
  for (const auto& [key, cause] : audit->faults(prefix))
    errors.emplace_back(Errc::corrupt_data, cause, key);
  return errors;
}

std::shared_ptr<ZipStore> read_zip(const std::shared_ptr<const Blob>& file, std::string shown,
                                   unsigned concurrent_requests) {
  ZipContent content =
      with_key(shown, [&] { return ZipContent::read(file, concurrent_requests != 0); });
  return std::make_shared<ZipReader>(std::move(content), std::move(shown), concurrent_requests);
}

}  // namespace omnizarr
