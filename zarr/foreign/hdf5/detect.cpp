#include "zarr/foreign/hdf5/detect.hpp"

#include <algorithm>
#include <exception>

#include "core/error.hpp"
#include "core/os/status.hpp"
#include "zarr/foreign/hdf5/node.hpp"
#include "zarr/store/windowed_blob.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";

/// The signature stands at the start, or after a user block of 512 bytes times a power of two.
bool has_signature(const Blob& file) {
  for (std::uint64_t offset = 0; offset + signature.size() <= file.size();
       offset = std::max<std::uint64_t>(512, 2 * offset)) {
    if (file.read(offset, signature.size()).text() == signature) return true;
  }
  return false;
}

/// A local file may have any name. In other stores each guess costs a request, so only a name that
/// suggests HDF5 is tried.
bool is_worth_opening(const Store& store, const std::string& key) {
  if (const std::optional<std::string> path = store.local_folder(key + "/")) {
    const std::optional<FileStatus> status = status_of(*path);
    return status && status->is_regular();
  }
  const auto suffixes = {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4"};
  return std::any_of(suffixes.begin(), suffixes.end(),
                     [&](const char* suffix) { return key.ends_with(suffix); });
}

}  // namespace

NodePtr find_hdf5_node(const Location& location) {
  // A server may refuse a key that lies inside the file, so the search continues after a failure.
  std::exception_ptr failure;
  for (std::optional<Location> file = location; file && !file->prefix.empty();
       file = file->parent()) {
    const std::string key = file->prefix.substr(0, file->prefix.size() - 1);
    if (!is_worth_opening(*file->store, key)) continue;
    std::shared_ptr<Blob> blob;
    try {
      blob = file->store->open(key, {FirstRead::Part::head, 65536});
    } catch (const Error& error) {
      if (error.detail() == ErrorDetail::broken_path) continue;
      if (error.code() != Errc::io) throw;
      failure = std::current_exception();
    }
    if (blob && file->store->concurrent_requests() != 0) blob = with_read_windows(blob);
    if (!blob || !has_signature(*blob)) continue;
#ifdef OMNIZARR_HAS_HDF5
    const NodePtr root = hdf5::open_root(*file, blob);
    const std::string inside = normalized_path(location.prefix.substr(file->prefix.size()));
    if (NodePtr node = inside.empty() ? root : root->child(inside)) return node;
    throw Error(Errc::not_found, "there is no such array or group", location.shown);
#else
    throw Error(Errc::unsupported,
                "found an HDF5 file, but omnizarr was built without HDF5; install libhdf5 and "
                "liblzf (on Debian: libhdf5-dev and liblzf-dev) and build it with "
                "-DOMNIZARR_WITH_HDF5=ON",
                file->shown);
#endif
  }
  if (failure) std::rethrow_exception(failure);
  return nullptr;
}

}  // namespace omnizarr
