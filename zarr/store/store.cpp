// The members that Store supplies itself.
#include "omnizarr/store.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "zarr/store/copy_staging.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {

bool Store::put(std::string_view key, std::span<const Bytes> /*parts*/,
                const PutOptions& /*options*/) {
  throw Error(Errc::read_only, "the store cannot be written", describe(key));
}

bool Store::erase(std::string_view key, const PutOptions& /*options*/) {
  throw Error(Errc::read_only, "the store cannot erase", describe(key));
}

void Store::erase_prefix(std::string_view prefix) {
  std::vector<std::string> keys;
  walk_keys(*this, std::string(prefix), [&](const std::string& key, std::uint64_t) {
    keys.push_back(std::string(prefix) + key);
    return true;
  });
  for (const std::string& key : keys) erase(key, {});
}

void Store::list(std::string_view prefix, const Visitor& /*visit*/) const {
  throw Error(Errc::unsupported, "the store cannot list its keys", describe(prefix));
}

void Store::list_all(std::string_view prefix, const Visitor& visit) const {
  // A folder is entered after its parent's listing has ended, so one listing is open at a time.
  bool going = true;
  for (std::vector<StoreEntry> folders(1); going && !folders.empty();) {
    const StoreEntry folder = std::move(folders.back());
    folders.pop_back();
    const std::string below = folder.name.empty() ? "" : folder.name + "/";
    const auto first_found = std::ssize(folders);
    list(std::string(prefix) + below, [&](const StoreEntry& found) {
      const StoreEntry entry{below + found.name, found.is_prefix, found.size,
                             found.is_link || folder.is_link};
      if (entry.is_prefix) folders.push_back(entry);
      return going = visit(entry);
    });
    std::reverse(folders.begin() + first_found, folders.end());
  }
}

std::unique_ptr<Staging> Store::stage(std::string_view prefix, const StagingOptions& options) {
  return stage_by_copying(*this, prefix, options);
}

std::string Store::identity(std::string_view prefix) const { return describe("").append(prefix); }

std::optional<Bytes> Store::get(std::string_view key) const {
  return reread_on_conflict([&]() -> std::optional<Bytes> {
    const std::shared_ptr<Blob> blob = open(key, {});
    if (!blob) return std::nullopt;
    return blob->read(0, blob->size());
  });
}

void Store::set(std::string_view key, const Bytes& value) { put(key, {&value, 1}, {}); }

}  // namespace omnizarr
