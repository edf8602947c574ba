// Keeping a conversion from harming its source, and noticing when the source has changed.
#pragma once

#include "omnizarr/convert.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// These throw Errc::invalid_argument if writing to `destination` could change the source `tree`.
/// If only the names of two stores suggest that, a hidden key is written and erased to find out,
/// except in a dry run.
void require_apart(const Tree& tree, const std::string& destination, const ConvertOptions& options);
void require_apart(const Tree& tree, const Location& destination, const ConvertOptions& options);

/// Detects a destination that the source reaches under another name, such as a bucket over HTTP.
/// The key `name` has just been put below `destination` with the unique `value`. The call throws if
/// that key shows in or above the source.
void require_unseen(const Tree& tree, const std::string& destination, const std::string& name,
                    std::string_view value);

/// Returns a digest that differs for another source, and changes with any document or local file.
std::uint64_t source_digest(const Tree& tree);

}  // namespace omnizarr
