// Saying what a file or folder is, when it is nothing that omnizarr reads.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "omnizarr/error.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

/// The cause for refusing a file that starts with `head`: what it is, and what to do about it.
std::string describe_other_file(std::string_view head);

/// If `location` is, or lies in, a folder of another format such as an Icechunk repository, returns
/// an Errc::not_found that says so.
std::optional<Error> find_other_folder(const Location& location);

}  // namespace omnizarr
