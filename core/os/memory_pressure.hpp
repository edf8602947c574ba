// How close the process is to running out of memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace omnizarr {

/// How many more bytes can be allocated before the machine, or any cgroup of the process, has less
/// than a twentieth of its memory left. File pages count as free. Returns nothing if the system
/// does not say. /proc and /sys are looked for below `root`.
std::optional<std::uint64_t> spare_memory(const std::string& root = "");

/// Whether `bytes` exceeds spare_memory(), as measured at most a tenth of a second ago.
bool memory_is_tight(std::uint64_t bytes);

}  // namespace omnizarr
