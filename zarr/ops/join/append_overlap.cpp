#include "zarr/ops/join/append_overlap.hpp"

#include <algorithm>

#include "zarr/ops/common/digest.hpp"
#include "zarr/ops/join/scanning.hpp"

namespace omnizarr {
namespace {

/// The arrays that share one dimension. Groups may each have their own, under the same name.
struct Cohort {
  /// Null if the dimension has none.
  const JoinedArray* coordinate = nullptr;
  std::vector<const JoinedArray*> arrays{};
};

std::map<std::string, Cohort> cohorts_of(const Join& join, const std::string& dimension) {
  std::map<std::string, Cohort> cohorts;
  for (const auto& [path, array] : join.arrays()) {
    if (!array.axis) continue;
    const Variable* const named = join.first().resolve(path, dimension);
    const JoinedArray* coordinate =
        named != nullptr ? &join.arrays().at(named->node.path) : nullptr;
    if (coordinate != nullptr &&
        (coordinate->dimensions.size() != 1 || coordinate->starts != array.starts)) {
      coordinate = nullptr;
    }
    Cohort& cohort = cohorts[coordinate != nullptr ? named->node.path : group_path_of(path) + "/"];
    cohort.coordinate = coordinate;
    // The coordinate goes first, since it differs most often and is the quickest to compare.
    cohort.arrays.insert(&array == coordinate ? cohort.arrays.begin() : cohort.arrays.end(),
                         &array);
  }
  return cohorts;
}

/// The first position at which the destination's coordinate has one of the new values.
std::optional<std::int64_t> first_known_position(const Join& join, const JoinedArray& coordinate,
                                                 const ConvertOptions& options) {
  std::vector<std::uint64_t> added;
  for_each_in_order(join.view(coordinate, join.selected(coordinate)), options,
                    [&](std::int64_t /*position*/, std::string_view element) {
                      added.push_back(digest_of(element));
                    });
  std::ranges::sort(added);
  std::optional<std::int64_t> found;
  for_each_in_order(join.view(coordinate, consecutive(0, coordinate.starts[1])), options,
                    [&](std::int64_t position, std::string_view element) {
                      if (!found && std::ranges::binary_search(added, digest_of(element)))
                        found = position;
                    });
  return found;
}

std::int64_t overlap_of(const Join& join, const Cohort& cohort, const std::string& dimension,
                        const ConvertOptions& options) {
  const JoinedArray& any = *cohort.arrays.front();
  const std::int64_t stored = any.starts[1];
  const Runs added = join.selected(any);
  const std::optional<std::int64_t> start =
      cohort.coordinate != nullptr ? first_known_position(join, *cohort.coordinate, options)
                                   : std::optional(stored - end_of(added));
  if (!start || *start < 0) return 0;
  const std::int64_t count = std::min(stored - *start, end_of(added));
  for (const JoinedArray* array : cohort.arrays) {
    const std::optional<ElementDifference> difference =
        first_difference(join.view(*array, consecutive(*start, *start + count)),
                         join.view(*array, going_to(added, 0, count)), options);
    if (!difference) continue;
    if (cohort.coordinate == nullptr) return 0;
    Shape index = difference->index;
    const auto offset = static_cast<std::int64_t>(index[*array->axis]);
    const std::int64_t place = going_to(added, offset, offset + 1).front().start;
    const auto part = std::ranges::upper_bound(array->starts, place) - array->starts.begin() - 1;
    index[*array->axis] += static_cast<std::uint64_t>(*start);
    throw Error(
        Errc::invalid_metadata,
        fmt::format("the destination already has some of these values of {}, from position "
                    "{} on, but its element at {} is {} and not {}; an append replaces "
                    "nothing",
                    quote_json(dimension), *start, to_string(index), difference->a, difference->b),
        array->parts[static_cast<std::size_t>(part)]->shown);
  }
  return count;
}

}  // namespace

std::map<std::string, std::int64_t> find_overlaps(const Join& join, const std::string& dimension,
                                                  const ConvertOptions& options) {
  std::map<std::string, std::int64_t> overlaps;
  for (const auto& [name, cohort] : cohorts_of(join, dimension)) {
    const std::int64_t count = overlap_of(join, cohort, dimension, options);
    for (const JoinedArray* array : cohort.arrays) overlaps[array->model->node.path] = count;
  }
  return overlaps;
}

}  // namespace omnizarr
