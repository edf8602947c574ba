// HDF5's references as text. An object reference becomes the path of its target, as hdmf-zarr has
// stored it since 0.14: https://hdmf-zarr.readthedocs.io/en/stable/storage.html
#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

/// Resolves the references of one file. Guarded by the Lock.
class References {
 public:
  /// `any_object` is the file or an object in it.
  explicit References(hid_t any_object);

  /// The path of the target of the object reference at `bytes`. It is "" if the reference is null,
  /// or if no link leads to the target any more.
  const std::string& path(const std::byte* bytes);
  /// The region reference at `bytes` as a JSON object with the members "path" and either "points"
  /// or "blocks". It is "" where path() would be.
  std::string region(const std::byte* bytes);

  /// Whether the file is one of NWB's, or another that HDMF wrote.
  bool is_hdmf() const { return is_hdmf_; }

 private:
  const std::string& path_at(hobj_ref_t address);
  void find_paths();

  Handle root_;
  bool is_hdmf_;
  /// libhdf5 would search the file for each reference, so one walk finds every path on first use.
  std::map<hobj_ref_t, std::string> paths_;
};

}  // namespace omnizarr::hdf5
