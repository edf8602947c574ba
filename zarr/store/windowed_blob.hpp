// Reading the headers and tables of a remote zip or HDF5 file without a request for each.
#pragma once

#include "omnizarr/store.hpp"

namespace omnizarr {

/// `blob`, where a small read fetches what follows it too, and the latest such windows are kept.
std::shared_ptr<Blob> with_read_windows(std::shared_ptr<const Blob> blob);

}  // namespace omnizarr
