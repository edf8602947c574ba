// Whether the metadata that a driver wrote describes the array that it was asked for.
#pragma once

#include <optional>
#include <string>

#include "conformance/results.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr::conformance {

/// Members in any order, and numbers by their value.
bool same_json(const JsonCursor& a, const JsonCursor& b);

/// Says where `found` differs from `expected`, unless they are the same JSON.
std::optional<Difference> value_difference(const JsonCursor& expected, const JsonCursor& found);

/// Whether `dimension_names` is missing, null, or a list of nulls.
bool has_no_names(const JsonCursor& names);

/// The first member of the object `requested` that `written` lacks or has another value for.
std::optional<Difference> missing_member(const JsonCursor& requested, const JsonCursor& written);

/// Compares two valid array documents. Other spellings of the same meaning match, and so do
/// further attributes and settings. Difference::index is a JSON pointer into `requested`.
std::optional<Difference> metadata_difference(const std::string& requested,
                                              const std::string& written);

/// Compares the document of an array or group with what a rewrite made of it. Other spellings
/// match, but no attribute, name, fill value or unknown member may come or go. Consolidated
/// metadata is left to the caller.
std::optional<Difference> meaning_difference(const std::string& expected, const std::string& found);

}  // namespace omnizarr::conformance
