// The files and folders that commands write without the library's arrays and groups.
#pragma once

#include <string>

#include "core/function_ref.hpp"
#include "core/os/file.hpp"

namespace omnizarr::cli {

/// Calls `write` to fill a new file, in any order, and then moves that file to `path` in one step.
/// An existing file stays until then, and the new file takes its mode. If `path` is a link, its
/// target is replaced. A pipe or device gets a copy of the finished file.
void write_output_file(const std::string& path, FunctionRef<void(const File&)> write);

/// Standard output, for bytes that are not text. Throws Errc::invalid_argument if it is a terminal.
File binary_standard_output();

/// Calls `write` to fill a temporary file, in any order, and then copies that file to `stream`.
void write_spooled(const File& stream, FunctionRef<void(const File&)> write);

/// Calls `write` with the path of a hidden folder, which `write` creates and fills, and then moves
/// that folder to `path` in one step. `replaces` is asked whether there is something at `path` to
/// replace, after what an interrupted run left there has been cleared up.
void write_output_folder(const std::string& path, FunctionRef<bool()> replaces,
                         FunctionRef<void(const std::string&)> write);

}  // namespace omnizarr::cli
