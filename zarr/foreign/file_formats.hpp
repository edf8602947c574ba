// What the formats that keep a whole hierarchy in one file have in common.
#pragma once

#include "omnizarr/options.hpp"

namespace omnizarr {

/// Whether the file itself lists the members and chunks, even in a store that cannot list its keys.
inline bool is_one_file(Format format) {
  return format == Format::hdf5 || format == Format::netcdf3;
}

}  // namespace omnizarr
