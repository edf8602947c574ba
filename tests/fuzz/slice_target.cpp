// NumPy's slice syntax, and what a slice selects, against a model of Python's `slice.indices`.
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "core/pick_walk.hpp"
#include "core/selection.hpp"
#include "tests/fuzz/mutation.hpp"

namespace omnizarr::fuzz {
namespace {

__extension__ using Wide = __int128;

struct Positions {
  Wide lowest;
  Wide count;
};

/// Returns nothing where NumPy raises an error.
std::optional<Positions> positions_of(const Index& index, Wide length) {
  if (index.kind == Index::Kind::position) {
    const Wide position = *index.start + (*index.start < 0 ? length : 0);
    return position >= 0 && position < length ? std::optional(Positions{position, 1})
                                              : std::nullopt;
  }
  const Wide step = index.step;
  if (step == 0) return std::nullopt;
  const auto adjusted = [&](Wide bound) -> Wide {
    if (bound < 0) return bound + length >= 0 ? bound + length : step < 0 ? -1 : 0;
    return bound < length ? bound : step < 0 ? length - 1 : length;
  };
  const Wide start = index.start ? adjusted(*index.start) : step < 0 ? length - 1 : 0;
  const Wide stop = index.stop ? adjusted(*index.stop) : step < 0 ? -1 : length;
  if (step > 0 ? start >= stop : start <= stop) return Positions{0, 0};
  const Wide count = (stop - start - (step > 0 ? 1 : -1)) / step + 1;
  return Positions{std::min(start, start + (count - 1) * step), count};
}

void check_list(const Index& index, std::int64_t length) {
  const auto given = index.positions();
  const bool is_valid = std::all_of(given.begin(), given.end(), [&](std::int64_t position) {
    return positions_of(position, length).has_value();
  });
  std::optional<ResolvedSelection> resolved;
  require(succeeds([&] { resolved.emplace(Selection{index}, Dims{length}, Lists::allowed); }) ==
              is_valid,
          "a list is refused where NumPy refuses it");
  if (!is_valid) return;
  constexpr std::int64_t chunk = 3;
  const ChunkGrid grid = ChunkGrid::regular({chunk});
  const PickWalk walk(grid, {length}, resolved->region(), resolved->picks());
  std::vector<int> visits(given.size());
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const PickedPiece piece = walk[position];
    const std::int64_t start = piece.box.index[0] * chunk + piece.box.region.start[0];
    piece.picks[0].for_each_block([&](std::span<const std::uint64_t> entries) {
      for (const std::uint64_t entry : entries) {
        ++visits[entry];
        require(
            start + piece.picks[0].axes[0].at(entry) == positions_of(given[entry], length)->lowest,
            "a list takes the positions that NumPy takes");
      }
    });
  }
  require(std::count(visits.begin(), visits.end(), 1) == std::ssize(visits),
          "each entry of a list belongs to one chunk");
}

void check_axis(const Index& index, std::int64_t length) {
  if (index.kind == Index::Kind::list) return check_list(index, length);
  const std::optional<Positions> expected = positions_of(index, length);
  Region region;
  require(succeeds([&] { region = ResolvedSelection({index}, {length}).region(); }) ==
              expected.has_value(),
          "a selection is refused where NumPy refuses it");
  if (!expected) return;
  require(region.count[0] == expected->count &&
              (expected->count == 0 || region.start[0] == expected->lowest),
          "a selection takes the positions that NumPy takes");
}

std::string spelled(const Selection& selection) {
  const auto bound = [](const auto& value) { return value ? std::to_string(*value) : ""; };
  std::string text;
  for (const Index& index : selection) {
    text += index.kind == Index::Kind::ellipsis ? "...,"
            : index.kind == Index::Kind::list
                ? fmt::format("[{}],", fmt::join(index.positions(), ","))
            : index.kind == Index::Kind::position
                ? bound(index.start) + ","
                : fmt::format("{}:{}:{},", bound(index.start), bound(index.stop), index.step);
  }
  return text;
}

void run_slice(std::string_view input) {
  Selection selection;
  try {
    selection = parse_selection(input);
  } catch (const Error& error) {
    return require(error.code() == Errc::invalid_argument, "a bad slice is wrong usage");
  }
  require(spelled(parse_selection(spelled(selection))) == spelled(selection),
          "a selection can be spelled and parsed again");
  constexpr std::int64_t longest = std::numeric_limits<std::int64_t>::max();
  for (const std::int64_t length : Dims{0, 1, 10, longest}) {
    succeeds([&] { ResolvedSelection(selection, Dims(max_rank, length), Lists::allowed).shape(); });
    for (std::size_t axis = 0; axis < std::min<std::size_t>(selection.size(), 4); ++axis) {
      if (selection[axis].kind != Index::Kind::ellipsis) check_axis(selection[axis], length);
    }
  }
}

Seeds slice_seeds(const Samples& /*samples*/) {
  return {"0:10,5,::-1,...",
          "[3:97:2, -1]",
          "()",
          "+4:-2:-3,",
          "[3,7,-9],:,[]",
          "[[0, 9223372036854775806,]]",
          "-9223372036854775808:9223372036854775807:-9223372036854775808"};
}

}  // namespace

const Target slice_target{"slice", run_slice, slice_seeds, mutate_json};

}  // namespace omnizarr::fuzz
