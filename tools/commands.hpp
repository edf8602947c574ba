// Each command is declared by the file of its name.
#pragma once

#include "tools/command_line.hpp"

namespace omnizarr::cli {}  // namespace omnizarr::cli
