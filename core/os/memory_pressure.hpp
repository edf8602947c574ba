// How close the process is to running out of memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace omnizarr {

/// The bytes that can still be had before the machine, or any cgroup of the process, has less than
/// a twentieth of its memory left. File pages count as free. Nothing if the system does not say.
/// /proc and /sys are looked for below `root`.
std::optional<std::uint64_t> spare_memory(const std::string& root = "");

/// Whether `bytes` more are too many, by a figure that is at most a tenth of a second old.
bool memory_is_tight(std::uint64_t bytes);

}  // namespace omnizarr
