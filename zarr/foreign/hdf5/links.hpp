// Following links, but never out of the file.
#pragma once

#include "zarr/foreign/hdf5/library.hpp"

namespace omnizarr::hdf5 {

bool has_link(hid_t group, const std::string& name);

/// Opens the object that the link `name` leads to. Throws Errc::unsupported if the link leads into
/// another file, and Errc::not_found for a dangling soft link.
Handle follow_link(hid_t group, const std::string& name);

}  // namespace omnizarr::hdf5
