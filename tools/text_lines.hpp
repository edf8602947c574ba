// Files that hold an entry per line.
#pragma once

#include <string>
#include <vector>

namespace omnizarr::cli {

/// The lines of a file or pipe, without a byte-order mark, line ends, or blank lines at the end.
/// Any other blank line, or text that is not UTF-8, is Errc::corrupt_data.
std::vector<std::string> read_lines(const std::string& path);

}  // namespace omnizarr::cli
