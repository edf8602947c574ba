// Keeping a command's output file from replacing a part of a store. Each function throws
// Errc::invalid_argument, and follows links.
#pragma once

#include <string>

#include "omnizarr/array.hpp"

namespace omnizarr::cli {

/// Refuses a path that has the name of a metadata document, or that is a link to a chunk.
void require_no_store_file(const std::string& output);

/// Works like require_no_store_file(), and also refuses a file from which `array` is read. `source`
/// is the path by which the array was opened.
void require_not_read(const std::string& output, const std::string& source, const Array& array);

}  // namespace omnizarr::cli
