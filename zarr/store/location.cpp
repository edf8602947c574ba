#include "zarr/store/location.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/remote/open.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/zip/zip_location.hpp"

namespace omnizarr {
namespace {

std::string without_end_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

std::string without_document(const std::string& path) {
  const std::size_t start = path.rfind('/') + 1;
  const std::string_view name = std::string_view(path).substr(start);
  if (name != "zarr.json" && name != ".zarray" && name != ".zgroup") return path;
  return start == 0 ? "." : without_end_slashes(path.substr(0, start));
}

Location locate_url(const std::string& url, const Context& context) {
  remote::Place place = remote::open_url(url, context);
  const Location named{std::move(place.store), std::move(place.prefix),
                       without_end_slashes(without_secrets(url))};
  return named.prefix.empty() || without_document(named.shown) == named.shown ? named
                                                                              : *named.parent();
}

}  // namespace

std::string Location::show(std::string_view name) const {
  return shown + (shown.empty() || shown.ends_with('/') ? "" : "/") + std::string(name);
}

std::string Location::name() const {
  if (prefix.empty()) return "";
  const std::string path = prefix.substr(0, prefix.size() - 1);
  return path.substr(path.rfind('/') + 1);
}

Location Location::child(std::string_view path) const {
  const std::string relative = normalized_path(path);
  if (relative.empty()) return *this;
  return {store, key(relative) + "/", show(relative), root_length, quirks, batch};
}

std::optional<Location> Location::parent() const {
  if (prefix.empty()) return std::nullopt;
  const std::string last = "/" + name();
  Location above = *this;
  above.prefix.resize(prefix.size() - last.size());
  above.shown = shown.ends_with(last) ? shown.substr(0, shown.size() - last.size())
                                      : without_end_slashes(store->describe(above.prefix));
  if (root_length && *root_length > above.prefix.size()) above.root_length.reset();
  return above;
}

std::string normalized_path(std::string_view path) {
  std::string result;
  for (const std::string_view segment : split(path, '/')) {
    if (!segment.empty()) result.append(result.empty() ? "" : "/").append(segment);
  }
  if (!result.empty()) require_key(result);
  return result;
}

Location locate(const std::string& path, Mode mode, const Context& context) {
  if (path.empty()) fail(Errc::invalid_argument, "the path is empty");
  if (is_remote_url(path)) return through_zip(locate_url(path, context), mode);
  const std::string shown = without_document(without_end_slashes(path));
  const std::string local =
      shown.starts_with("file://") ? shown.substr(shown.find('/') + 2) : shown;
  // Never destroyed, since a static object's destructor may open an array.
  static const auto& file_system = *new std::shared_ptr<Store>(directory_store("/"));
  return through_zip({file_system, (absolute_path(local) + "/").substr(1), shown}, mode);
}

Location locate(std::shared_ptr<Store> store, const std::string& path) {
  if (!store) fail(Errc::invalid_argument, "the store is null");
  std::string shown = without_end_slashes(store->describe(""));
  return with_zip_quirks(Location{std::move(store), "", std::move(shown), 0}.child(path));
}

}  // namespace omnizarr
