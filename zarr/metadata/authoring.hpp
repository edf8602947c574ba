// The metadata documents that omnizarr writes: free of quirks, with every default spelled out, in
// the forms that all other implementations accept.
#pragma once

#include <string>
#include <vector>

#include "omnizarr/options.hpp"
#include "omnizarr/quirk.hpp"

namespace omnizarr {

struct AuthoredArray {
  Format format;
  std::string document;
  /// v2 only: the text of `.zattrs`, or "" for none.
  std::string attributes{};
  /// The quirks of a given document that `document` no longer has.
  std::vector<Quirk> repaired{};
};

/// What to do about a codec setting that is invalid but does not affect decoding.
enum class OddSettings { refuse, use_default };

/// Rewrites a whole `.zarray` or `zarr.json`, keeping its meaning. Errors name `key`.
AuthoredArray author_from_document(std::string_view text, std::string_view key,
                                   const ContextOptions& context,
                                   OddSettings odd = OddSettings::refuse);

/// The array that `options` describe. Options that make no array are Errc::invalid_argument.
AuthoredArray author_array(const ArrayOptions& options, Format default_format,
                           const ContextOptions& context);

std::string author_group(Format format);

/// Throws Errc::unsupported unless the format is v2 or v3.
void require_writable_format(Format format);

/// The text of `_ARRAY_DIMENSIONS`, or of `dimension_names`. Throws Errc::invalid_argument unless
/// the format can hold the names for an array of `rank`.
std::string author_dimension_names(const DimensionNames& names, std::size_t rank, Format format);

}  // namespace omnizarr
