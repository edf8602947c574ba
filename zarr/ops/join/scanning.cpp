#include "zarr/ops/join/scanning.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "zarr/ops/common/tile_memory.hpp"
#include "zarr/ops/diff/values.hpp"

namespace omnizarr {
namespace {

/// The elements that `visit` is given are packed.
void scan_tiles(const Array& array, const ConvertOptions& options,
                FunctionRef<void(const Region&, const std::byte*)> visit) {
  constexpr double ample_bytes = 1 << 20;
  const auto state = Access::of(array).state();
  const ArrayMetadata& metadata = state->metadata;
  if (volume(metadata.shape) == 0) return;
  const Footprint footprint{static_cast<double>(metadata.type().size())};
  Dims tile = clipped(read_cost(*state, footprint).unit, metadata.shape);
  if (!tile.empty())
    tile[0] *= static_cast<std::int64_t>(std::max(ample_bytes / footprint.bytes_in(tile), 1.0));
  const ChunkGrid grid = ChunkGrid::regular(tile);
  const ChunkWalk walk(grid, metadata.shape, Region::whole(metadata.shape));
  const Job job = Access::of(array).job(*state, options.stop);
  TileMemory memory(metadata.type(), clipped(tile, metadata.shape));
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    const ChunkPiece piece = walk[position];
    const Region box = Region::box(piece.offset, piece.cut);
    const Output out = memory.next(box.count, Cast::none);
    read_region(metadata, *state->chunks, box, out, job);
    visit(box, out.view.data);
  }
}

}  // namespace

void read_through(const Array& array, const ConvertOptions& options) {
  scan_tiles(array, options, [](const Region& /*box*/, const std::byte* /*elements*/) {});
}

void for_each_in_order(const Array& array, const ConvertOptions& options,
                       FunctionRef<void(std::int64_t, std::string_view)> visit) {
  const DataType type = array.data_type();
  const std::size_t size = element_size(type);
  scan_tiles(array, options, [&](const Region& box, const std::byte* element) {
    for (std::int64_t i = 0; i < box.count[0]; ++i, element += size) {
      visit(box.start[0] + i, type.is_variable_length()
                                  ? load_le<std::string_view>(element)
                                  : std::string_view(reinterpret_cast<const char*>(element), size));
    }
  });
}

std::optional<ElementDifference> first_difference(const Array& a, const Array& b,
                                                  const ConvertOptions& options) {
  const DiffSide one(a, options.stop, survey_with_sizes(a, options.stop, options.memory_bytes));
  const DiffSide other(b, options.stop, survey_with_sizes(b, options.stop, options.memory_bytes));
  const DiffOptions comparing{
      .max_listed = 1, .memory_bytes = options.memory_bytes, .context = options.context};
  LoneCrew crew;
  Progress progress({}, 0);
  const ValueComparison result =
      compare_share(crew, one, other, Division(terrain_of(one, other), 0, 1), comparing, progress);
  return result.first.empty() ? std::nullopt : std::optional(result.first.front());
}

}  // namespace omnizarr
