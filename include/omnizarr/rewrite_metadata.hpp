#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/context.hpp"
#include "omnizarr/export.hpp"
#include "omnizarr/quirk.hpp"

namespace omnizarr {

/// Later releases may add members.
struct RewrittenMetadata {
  /// The document as omnizarr stores it: in the same format, and with every default spelled out.
  std::string text{};
  /// The quirks of the given document that `text` no longer has. Their keys are empty.
  std::vector<Quirk> repaired{};
  /// A phrase for each extension that `text` leaves out, because omnizarr does not know it and the
  /// given document marks it with `"must_understand": false`.
  std::vector<std::string> dropped{};
};

/// Tells what create_array() would store for the `.zarray` or `zarr.json` in
/// ArrayOptions::metadata, and what that changes. Throws as create_array() does for a document that
/// is invalid or unsupported.
OMNIZARR_EXPORT RewrittenMetadata rewrite_metadata(std::string_view document,
                                                   const Context& context = {});

}  // namespace omnizarr
