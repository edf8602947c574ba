// The commands of omnizarr-tiledb.
#pragma once

#include "tools/cli/command_line.hpp"

namespace omnizarr::cli::tdb {

void add_import(CommandLine& line);
void add_export(CommandLine& line);

}  // namespace omnizarr::cli::tdb
