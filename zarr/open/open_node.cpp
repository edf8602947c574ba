#include "zarr/open/open_node.hpp"

#include "core/error.hpp"
#include "zarr/foreign/hdf5/detect.hpp"
#include "zarr/metadata/n5.hpp"
#include "zarr/metadata/v3_draft.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

/// The draft's `zarr.json` is looked at only once v3 has refused it, which saves a request.
NodePtr find_by_zarr_document(const Location& location, bool consolidated) {
  try {
    return find_zarr_node(location, Format::v3, consolidated);
  } catch (const Error& error) {
    NodePtr root = error.pointer() == "/zarr_format" ? find_draft_root(location) : nullptr;
    if (!root) throw;
    return root;
  }
}

NodePtr find_node(const Location& location, const OpenOptions& options) {
  const bool consolidated = options.consolidated && options.mode == Mode::read;
  try {
    if (NodePtr node = find_by_zarr_document(location, consolidated)) return node;
  } catch (const Error& error) {
    // A presigned URL is good for its own file alone, so the server refuses Zarr's documents.
    const bool may_be_presigned = error.code() == Errc::io && is_remote_url(location.shown);
    NodePtr node = may_be_presigned ? find_hdf5_node(location) : nullptr;
    if (!node) throw;
    return node;
  }
  if (NodePtr node = find_hdf5_node(location)) return node;
  if (NodePtr node = find_n5_node(location)) return node;
  if (NodePtr node = find_draft_member(location)) return node;
  if (NodePtr node = find_implicit_group(location, consolidated)) return node;
  return find_bare_n5_group(location);
}

}  // namespace

NodePtr open_node(const std::string& path, const OpenOptions& options) {
  return open_node(locate(path, options.mode, options.context), options);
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
