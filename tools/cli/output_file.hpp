// The files that commands write, other than those of a store.
#pragma once

#include <string>

#include "core/function_ref.hpp"
#include "core/os/file.hpp"

namespace omnizarr::cli {

/// Has `write` fill a new file, in any order, which then appears at `path` in one step. Until then
/// what is there stays; its mode is kept, and a link to it. A pipe or device gets a copy of the
/// finished file.
void write_output_file(const std::string& path, FunctionRef<void(const File&)> write);

}  // namespace omnizarr::cli
