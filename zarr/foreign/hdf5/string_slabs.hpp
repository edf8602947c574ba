// How many strings of a contiguous dataset are presented as one chunk.
#pragma once

#include "zarr/foreign/hdf5/dataset.hpp"

namespace omnizarr::hdf5 {

/// Returns how many variable-length elements hold about `text_bytes` of text, and at least 1. The
/// lengths come from the references that a contiguous dataset stores, of which at most 4 MiB are
/// read; the text itself is not read. Any other strings, and paths, are assumed to be short.
std::int64_t strings_per_slab(const Dataset& dataset, std::int64_t text_bytes);

}  // namespace omnizarr::hdf5
