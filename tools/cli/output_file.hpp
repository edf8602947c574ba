// The files that commands write, other than those of a store.
#pragma once

#include <string>

#include "core/function_ref.hpp"
#include "core/os/file.hpp"

namespace omnizarr::cli {

/// Calls `write` to fill a new file, in any order, and then moves that file to `path` in one step.
/// An existing file stays until then, and the new file takes its mode. If `path` is a link, its
/// target is replaced. A pipe or device gets a copy of the finished file.
void write_output_file(const std::string& path, FunctionRef<void(const File&)> write);

}  // namespace omnizarr::cli
