// The cores and file descriptors that the system grants this process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace omnizarr {

/// How many cores the process can keep busy: those that it may run on, or its cpu_quota() if that
/// is less. It is found once.
unsigned available_cores();

/// The tightest CPU quota among the cgroups of the process, in cores, rounded up. Returns nothing
/// if there is none. /proc and /sys are looked for below `root`.
std::optional<std::uint64_t> cpu_quota(const std::string& root = "");

/// How many files the process may have open.
std::uint64_t open_file_limit();

/// `wanted`, or as many threads as open_file_limit() allows for, if that is fewer.
unsigned threads_within_file_limit(std::uint64_t wanted);

}  // namespace omnizarr
