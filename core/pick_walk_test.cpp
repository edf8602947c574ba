#include "core/pick_walk.hpp"

#include <numeric>
#include <set>

#include "core/gather.hpp"
#include "core/selection.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("rounds share no chunk, stay small, and gather and scatter every point") {
  const Dims shape{9000, 6};
  const std::int64_t size = product(shape);
  std::vector<std::int32_t> numbers(static_cast<std::size_t>(size));
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto view_of = [&](std::vector<std::int32_t>& elements) {
    return View::packed(reinterpret_cast<std::byte*>(elements.data()), shape, 4);
  };
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    INFO("seed ", seed);
    std::mt19937_64 random(seed);
    const ChunkGrid grid = ChunkGrid::regular(
        {seed % 3 == 0 ? 1 : testing::pick(random, 1, 4000), testing::pick(random, 1, 6)});
    std::vector<std::int64_t> rows(1200);
    std::vector<std::int64_t> columns(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = testing::pick(random, 0, i % 2 == 0 ? 2 : shape[0] - 1);
      columns[i] = testing::pick(random, 0, shape[1] - 1);
    }
    if (seed % 5 == 0) std::sort(rows.begin(), rows.end());
    const ResolvedSelection points({Index::coordinates(rows), Index::coordinates(columns)}, shape,
                                   Lists::allowed);
    std::vector<std::int32_t> gathered(rows.size(), -1);
    std::vector<std::int32_t> entries(rows.size());
    std::iota(entries.begin(), entries.end(), 0);
    std::vector<std::int32_t> scattered(numbers.size(), -1);

    constexpr std::uint64_t limit = 50;
    std::set<std::int64_t> chunks;
    const auto run_round = [&](const Region& region, const Picks& picks) {
      const PickWalk walk(grid, shape, region, picks);
      REQUIRE((picks[0].count <= limit || walk.size() == 1));
      REQUIRE(walk.size() <= most_chunks(grid, shape, region, picks));
      for (std::uint64_t position = 0; position < walk.size(); ++position) {
        const PickedPiece piece = walk[position];
        REQUIRE(chunks.insert(ravel(piece.box.index, shape)).second);
        const auto box_in = [&](std::vector<std::int32_t>& elements) {
          return view_of(elements)
              .box(grid.origin_of(piece.box.index), piece.box.cut)
              .select(piece.box.region);
        };
        const auto part_of = [&](std::vector<std::int32_t>& values) {
          return piece.part_of(points.align(values.data(), points.shape(), {}, 4));
        };
        gather_elements(box_in(numbers).as_const(), piece.picks, part_of(gathered), 4);
        scatter_elements(part_of(entries).as_const(), piece.picks, box_in(scattered), 4);
      }
    };
    for_each_round(grid, points.region(), points.picks(), run_round, limit);

    std::vector<std::int32_t> offsets;
    std::vector<std::int32_t> last_entries(numbers.size(), -1);
    for (const std::int32_t entry : entries) {
      offsets.push_back(static_cast<std::int32_t>(rows[entry] * shape[1] + columns[entry]));
      last_entries[offsets.back()] = entry;
    }
    CHECK((gathered == offsets));
    CHECK((scattered == last_entries));
  }
}

}  // namespace
}  // namespace omnizarr
