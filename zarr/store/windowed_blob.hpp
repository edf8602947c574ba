// Reading the headers and tables of a remote zip or HDF5 file without a request for each.
#pragma once

#include "omnizarr/store.hpp"

namespace omnizarr {

/// Wraps `blob` so that a small read also fetches the bytes that follow it. The latest of these
/// windows are cached.
std::shared_ptr<Blob> with_read_windows(std::shared_ptr<const Blob> blob);

}  // namespace omnizarr
