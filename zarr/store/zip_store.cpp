#include "zarr/store/zip_store.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/sorted_keys.hpp"

namespace omnizarr {
namespace {

/// The key that an entry's name stands for, or nothing if it leads outside. Windows' tools write
/// backslashes, and bsdtar starts each name with "./".
std::optional<std::string> key_of(std::string_view name) {
  std::string key;
  const char separator = name.find('/') == std::string_view::npos ? '\\' : '/';
  for (const std::string_view segment : split(name, separator)) {
    if (segment == "..") return std::nullopt;
    if (!segment.empty() && segment != ".") key.append(key.empty() ? "" : "/").append(segment);
  }
  return key.empty() ? std::nullopt : std::optional(key);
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
    for (const StoreEntry& entry : content_.list(prefix)) {
      if (!visit(entry)) return;
    }
  }

  StoreTraits traits() const override {
    return {.listable = true, .concurrent_requests = concurrent_requests_};
  }
  std::vector<Location::StoreQuirk> quirks() const override { return content_.quirks; }

 private:
  const ZipContent content_;
  const unsigned concurrent_requests_;
};

}  // namespace

ZipContent ZipContent::read(const std::shared_ptr<const Blob>& file) {
  ZipDirectory directory = read_zip_directory(file);
  ZipContent content;
  content.comment = std::move(directory.comment);
  const auto note = [&](QuirkId id, std::string_view name, std::string_view what) {
    const auto is_same = [id](const auto& quirk) { return quirk.id == id; };
    if (std::any_of(content.quirks.begin(), content.quirks.end(), is_same)) return;
    content.quirks.push_back({id, fmt::format("the zip entry {} {}", quote_json(name), what)});
  };
  // A leading slash on every name is a writer's habit; on some, it points elsewhere.
  const auto is_absolute = [](const auto& named) { return named.first.starts_with('/'); };
  const bool all_absolute =
      std::all_of(directory.entries.begin(), directory.entries.end(), is_absolute);
  for (auto& named : directory.entries) {
    auto& [name, entry] = named;
    const bool is_folder = name.ends_with('/') || name.ends_with('\\');
    const auto key = is_absolute(named) && !all_absolute ? std::nullopt : key_of(name);
    if (is_folder || !key || key->starts_with("__MACOSX/")) {
      if (!is_folder) note(QuirkId::stray_file, name, key ? "is macOS's own" : "leads outside");
      content.others.insert_or_assign(std::move(name), std::move(entry));
    } else if (!content.keys.insert_or_assign(*key, std::move(entry)).second) {
      note(QuirkId::zip_duplicate_entry, name, "occurs more than once");
    }
  }
  return content;
}

std::shared_ptr<Blob> ZipContent::open(std::string_view key) const {
  require_key(key);
  const auto found = keys.find(key);
  return found == keys.end() ? nullptr : open_zip_entry(found->second);
}

std::vector<StoreEntry> ZipContent::list(std::string_view prefix) const {
  require_prefix(prefix);
  return entries_below(keys, prefix, [](const ZipEntry& entry) { return entry.size; });
}

std::shared_ptr<ZipStore> read_zip(const std::shared_ptr<const Blob>& file, std::string shown,
                                   unsigned concurrent_requests) {
  ZipContent content = with_key(shown, [&] { return ZipContent::read(file); });
  return std::make_shared<ZipReader>(std::move(content), std::move(shown), concurrent_requests);
}

}  // namespace omnizarr
