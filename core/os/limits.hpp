// The cores and file descriptors that the system grants this process.
#pragma once

#include <cstdint>

namespace omnizarr {

/// How many cores the process may run on.
unsigned available_cores();

/// How many files the process may have open.
std::uint64_t open_file_limit();

}  // namespace omnizarr
