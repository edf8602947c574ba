// How a failed call of the operating system is reported.
//
// The headers of core/os/ are the same on every system, and only the .cpp files know which system
// it is. A function whose caller may expect a failure returns a std::error_code, to be compared
// with the portable conditions of std::errc. Every other function throws an Error.
#pragma once

#include <string_view>
#include <system_error>

namespace omnizarr {

/// Throws "path: cannot <action>: <reason>". The code is Errc::io, or Errc::conflict if another
/// client of a network file system has replaced the file, in which case a retry may succeed.
[[noreturn]] void fail_system(std::error_code error, std::string_view action,
                              std::string_view path);

/// Whether `error` says that nothing is at the path, which includes a path that leads through a
/// regular file.
inline bool is_not_found(std::error_code error) {
  return error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
}

/// The error of the calling thread's last failed call of the operating system.
std::error_code last_system_error();

}  // namespace omnizarr
