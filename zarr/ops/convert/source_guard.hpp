// Keeping a conversion from harming its source, and noticing when the source has changed.
#pragma once

#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// Throws Errc::invalid_argument if writing to `destination` could change the source.
void require_apart(const std::string& source, const Tree& tree, const std::string& destination);

/// The same for a store that the source reaches under another name, such as a bucket over HTTP:
/// throws if the key `name` with the unique `value`, which has just been put below `destination`,
/// shows in or above the source.
void require_unseen(const Tree& tree, const std::string& destination, const std::string& name,
                    std::string_view value);

/// Differs if it is another source, if a document has changed, or if a local file has.
std::uint64_t source_digest(const std::string& source, const Tree& tree);

}  // namespace omnizarr
