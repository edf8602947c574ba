// kerchunk's references in JSON, versions 0 and 1: https://fsspec.github.io/kerchunk/spec.html
// They give each key of a Zarr hierarchy a value in the JSON itself, or a file, or a range of one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/store.hpp"

namespace omnizarr::references {

struct Reference {
  enum class Kind : std::uint8_t { inline_value, whole_file, range };

  std::string key{};
  Kind kind = Kind::inline_value;
  std::uint32_t target = 0;  ///< A position in ReferenceSet::targets, unless the value is inline.
  /// A range of the target, or of ReferenceSet::inline_values. Each number is less than 2^63.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

struct ReferenceSet {
  std::vector<Reference> references{};  ///< Sorted by key, with each key once.
  /// The paths and URLs that are referred to, as the file spells them.
  std::vector<std::string> targets{};
  Bytes inline_values{};
};

/// A few bytes of `gen` can stand for any number of references.
struct ExpansionLimits {
  std::uint64_t generated_references = 10'000'000;
  std::uint64_t template_bytes = std::uint64_t{2} << 30;
};

/// Errors name `shown` and the JSON pointer of the member at fault.
ReferenceSet parse_references(std::string_view text, const std::string& shown,
                              const ExpansionLimits& limits = {});

/// Returns nothing if `file` is not a reference file. Throws Errc::limit_exceeded for one of over 1
/// GiB.
std::optional<ReferenceSet> read_references(const Blob& file, const std::string& shown);

}  // namespace omnizarr::references
