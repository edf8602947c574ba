#include "zarr/store/keys.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "zarr/store/remote_store.hpp"

namespace omnizarr {
namespace {

bool walk(const Store& store, const std::string& prefix, const std::string& below,
          FunctionRef<bool(const std::string&, std::uint64_t)> visit) {
  // Folders are entered after the listing, so that one listing is open at a time.
  std::vector<std::string> folders;
  bool going = true;
  store.list(prefix + below, [&](const StoreEntry& entry) {
    if (entry.is_prefix) {
      folders.push_back(below + entry.name + "/");
    } else {
      going = visit(below + entry.name, entry.size);
    }
    return going;
  });
  for (const std::string& folder : folders) going = going && walk(store, prefix, folder, visit);
  return going;
}

}  // namespace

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

bool is_temporary_name(std::string_view name) { return name.starts_with(".omnizarr-"); }

void walk_keys(const Store& store, const std::string& prefix,
               FunctionRef<bool(const std::string&, std::uint64_t)> visit) {
  if (const auto* objects = dynamic_cast<const ObjectStore*>(&store))
    return objects->walk(prefix, visit);
  walk(store, prefix, "", visit);
}

bool has_entries(const Store& store, const std::string& prefix) {
  bool found = false;
  // Some servers go on listing a folder after its last key has gone.
  if (const auto* objects = dynamic_cast<const ObjectStore*>(&store)) {
    objects->walk(prefix, [&](const std::string& key, std::uint64_t /*size*/) {
      found = !is_temporary_name(key);
      return !found;
    });
    return found;
  }
  store.list(prefix, [&](const StoreEntry& entry) {
    found = !is_temporary_name(entry.name);
    return !found;
  });
  return found;
}

bool has_more_entries_than(const Store& store, const std::string& prefix, std::uint64_t most) {
  std::uint64_t count = 0;
  if (is_object_store(store)) {
    walk_keys(store, prefix, [&](const std::string&, std::uint64_t) { return ++count <= most; });
    return count > most;
  }
  for (std::vector folders{prefix}; !folders.empty() && count <= most;) {
    const std::string folder = std::move(folders.back());
    folders.pop_back();
    store.list(folder, [&](const StoreEntry& entry) {
      if (entry.is_prefix) folders.push_back(folder + entry.name + "/");
      return ++count <= most;
    });
  }
  return count > most;
}

}  // namespace omnizarr
