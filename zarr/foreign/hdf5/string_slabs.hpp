// How many strings of a contiguous dataset are presented as one chunk.
#pragma once

#include "zarr/foreign/hdf5/dataset.hpp"

namespace omnizarr::hdf5 {

/// How many elements of variable length have about `text_bytes` of text, at least one. The lengths
/// come from the references that a contiguous dataset stores, of which at most 4 MiB are read. The
/// text is not read. In any other layout the strings are taken to be short.
std::int64_t strings_per_slab(const Dataset& dataset, std::int64_t text_bytes);

}  // namespace omnizarr::hdf5
