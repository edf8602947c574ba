// One coding, and one set of attributes, for an array that several sources store in their own ways.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "zarr/ops/join/source_pool.hpp"

namespace omnizarr {

using SourceArrays = std::vector<std::shared_ptr<const SourceArray>>;

/// Throws Errc::invalid_metadata if the two differ in an attribute that gives the elements their
/// meaning, and that no Recoding covers.
void require_same_meaning(const Variable& variable, const Variable& model);

/// Adds the names of the attributes that differ, other than those of a Coding.
void add_differing_attributes(const ObjectText& a, const ObjectText& b,
                              std::set<std::string>& names);

/// Whether the parts are times or durations that one of time_codings() must hold.
bool needs_time_coding(const SourceArrays& parts);
/// The codings in `units` that are worth trying, in order. Only the values tell which holds them.
std::vector<Coding> time_codings(const SourceArrays& parts, const TimeUnits& units);
/// The coding for any other parts: the one that they share, or else that of their decoded values.
Coding common_coding(const SourceArrays& parts);

/// Rewrites the attributes of an array in `format` that goes from the coding `from` to `to`, and
/// returns its fill value, which was `fill`.
Fill follow_coding(ObjectText& attributes, const Coding& from, const Coding& to, const Fill& fill,
                   Format format, const Warn& warn);

}  // namespace omnizarr
