#include "zarr/store/keys.hpp"

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json.hpp"

namespace omnizarr {

bool is_key(std::string_view key) {
  for (std::size_t start = 0; start <= key.size();) {
    const std::size_t end = std::min(key.find('/', start), key.size());
    const std::string_view segment = key.substr(start, end - start);
    if (segment.empty() || segment == "." || segment == ".." ||
        segment.find('\0') != std::string_view::npos) {
      return false;
    }
    start = end + 1;
  }
  return true;
}

void require_key(std::string_view key) {
  if (is_key(key)) return;
  fail(Errc::invalid_argument,
       R"({} is not a key: a segment is empty, "." or "..", or holds a zero byte)",
       quote_json(key));
}

void require_prefix(std::string_view prefix) {
  if (prefix.empty()) return;
  if (!prefix.ends_with('/')) {
    fail(Errc::invalid_argument, "the prefix {} does not end with a slash", quote_json(prefix));
  }
  require_key(prefix.substr(0, prefix.size() - 1));
}

void walk_keys(const Store& store, const std::string& prefix,
               FunctionRef<bool(const std::string&, std::uint64_t)> visit) {
  store.list_all(prefix, [&](const StoreEntry& entry) {
    return entry.is_prefix || visit(entry.name, entry.size);
  });
}

bool has_entries(const Store& store, const std::string& prefix) {
  const bool counts_folders = store.local_folder(prefix).has_value();
  bool found = false;
  // Store::list() would not do: some servers still list a folder after its last key has gone.
  store.list_all(prefix, [&](const StoreEntry& entry) {
    found = !is_temporary_name(entry.name) && (!entry.is_prefix || counts_folders);
    return !found;
  });
  return found;
}

bool has_more_entries_than(const Store& store, const std::string& prefix, std::uint64_t most) {
  std::uint64_t count = 0;
  store.list_all(prefix, [&](const StoreEntry& /*entry*/) { return ++count <= most; });
  return count > most;
}

}  // namespace omnizarr
