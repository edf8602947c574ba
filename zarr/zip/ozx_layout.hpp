// The layout of OME-Zarr in a single file, after RFC-9: https://ngff.openmicroscopy.org/rfc/9/
// Each `zarr.json` comes first, in breadth-first order, both in the file and in its directory. The
// end records are Zip64's, and the comment states the version of OME-Zarr.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "zarr/zip/zip_store.hpp"

namespace omnizarr {

/// Whether the file has the name `.ozx`, or a comment that promises the order of its entries.
bool wants_ozx_layout(std::string_view path, const ZipContent& content);

/// Moves each `zarr.json` to the front, and keeps the order of the other entries.
void put_in_ozx_order(std::vector<ZipContent::Entries::value_type*>& entries);

/// Returns the comment that the file is to have. A comment that is not OME's is kept.
std::string ozx_comment(const ZipContent& content);

}  // namespace omnizarr
