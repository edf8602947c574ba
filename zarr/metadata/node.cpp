#include "zarr/metadata/node.hpp"

#include "core/error.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

NodePtr find_node(const Location& location, const OpenOptions& options) {
  const bool consolidated = options.consolidated && options.mode == Mode::read;
  if (NodePtr node = find_zarr_node(location, Format::v3, consolidated)) return node;
  return find_implicit_group(location, consolidated);
}

}  // namespace

NodePtr open_node(const std::string& path, const OpenOptions& options) {
  return open_node(locate(path, options.mode), options);
}

NodePtr open_node(const Location& location, const OpenOptions& options) {
  if (NodePtr node = find_node(location, options)) return node;
  const bool is_folder =
      location.store->traits().listable && has_entries(*location.store, location.prefix);
  throw Error(Errc::not_found,
              is_folder ? "not a Zarr array or group: found no zarr.json, .zarray or .zgroup in it"
                        : "there is no such array or group",
              location.shown);
}

}  // namespace omnizarr
