// Each command is declared by the file of its name.
#pragma once

#include <functional>

#include "omnizarr/convert.hpp"
#include "omnizarr/diff.hpp"
#include "omnizarr/validate.hpp"
#include "tools/cli/command_line.hpp"

namespace omnizarr::cli {

void add_completion(CommandLine& line);
void add_conform(CommandLine& line);
void add_driver(CommandLine& line);
void add_advise(CommandLine& line);
void add_generate(CommandLine& line);
void add_attrs(CommandLine& line);
void add_consolidate(CommandLine& line);
void add_info(CommandLine& line);
void add_pyramid(CommandLine& line);
void add_read(CommandLine& line);
void add_resize(CommandLine& line);
void add_stack(CommandLine& line);
void add_write(CommandLine& line);

// omnizarr-mpi shares these three commands. It passes `on_ranks`, which the command calls instead
// of the library's function of the same name, and which divides the work among the ranks of the
// job.
using ConvertFunction =
    std::function<ConvertReport(const std::string&, const std::string&, const ConvertOptions&)>;
using JoinFunction =
    std::function<ConvertReport(const std::vector<std::string>&, const std::string&,
                                const std::string&, const ConvertOptions&)>;
using DiffFunction =
    std::function<DiffReport(const std::string&, const std::string&, const DiffOptions&)>;
using ValidateFunction =
    std::function<ValidationReport(const std::string&, const ValidateOptions&)>;

void add_convert(CommandLine& line, const ConvertFunction& on_ranks = {},
                 const JoinFunction& concat = convert_concat,
                 const JoinFunction& append = convert_append);
void add_diff(CommandLine& line, const DiffFunction& on_ranks = {});
void add_validate(CommandLine& line, const ValidateFunction& on_ranks = {});

}  // namespace omnizarr::cli
