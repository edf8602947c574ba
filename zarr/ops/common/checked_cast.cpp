#include "zarr/ops/common/checked_cast.hpp"

#include <algorithm>

#include "core/cast.hpp"
#include "core/copy.hpp"
#include "zarr/engine/delivery.hpp"

namespace omnizarr {

bool MissingValues::contains(double value) const {
  return !(value >= valid_min && value <= valid_max) ||
         std::find(marks.begin(), marks.end(), value) != marks.end();
}

void CheckedCast::read(const ArrayMetadata& array, const ChunkSource& chunks, const Region& box,
                       const Output& out, const Job& job) const {
  const NumberFormat& old_format = *number_format(meant_type);
  const NumberFormat& new_format = *number_format(out.type);
  const auto check_row = [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i) {
      const auto old_value = static_cast<double>(old_format.load(row.from + i * row.from_stride));
      const auto new_value = static_cast<double>(new_format.load(row.to + i * row.to_stride));
      const bool was_missing = before.contains(old_value);
      if (was_missing == after.contains(new_value)) continue;
      fail(Errc::out_of_range, "{} is {}, but as {} it would be {}, which is {}", old_value,
           was_missing ? "a missing value" : "valid", out.type.name(), new_value,
           was_missing ? "read as data" : "masked as missing");
    }
  };
  const Elements stored(array.type(), box.count);
  read_region(array, chunks, box, {stored.view(), array.type()}, job);
  const ChunkGrid grid = read_chunk_grid(array);
  const ChunkWalk walk(grid, array.shape, box);
  job.scheduler.parallel_for(walk.size(), [&](std::uint64_t position) {
    const ChunkPiece piece = walk[position];
    const ConstView from = stored.view().box(piece.offset, piece.region.count).as_const();
    const View to = out.view.box(piece.offset, piece.region.count);
    cast_elements(from, meant_type, to, out.type, out.cast);
    for_each_row(from, to, check_row);
  });
}

}  // namespace omnizarr
