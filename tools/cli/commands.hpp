// Each command is declared by the file of its name.
#pragma once

#include "tools/cli/command_line.hpp"

namespace omnizarr {
class Crew;
}

namespace omnizarr::cli {

void add_completion(CommandLine& line);
void add_conform(CommandLine& line);
void add_driver(CommandLine& line);
void add_advise(CommandLine& line);
void add_generate(CommandLine& line);
void add_attrs(CommandLine& line);
void add_consolidate(CommandLine& line);
void add_info(CommandLine& line);
void add_read(CommandLine& line);
void add_stack(CommandLine& line);
void add_write(CommandLine& line);

// Given `ranks`, these share their work among them.
void add_convert(CommandLine& line, Crew* ranks = nullptr);
void add_diff(CommandLine& line, Crew* ranks = nullptr);
void add_validate(CommandLine& line, Crew* ranks = nullptr);

}  // namespace omnizarr::cli
