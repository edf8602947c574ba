#include "zarr/ops/common/sparse_boxes.hpp"

#include <algorithm>

#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

bool is_worth_listing(const ArrayMetadata& metadata) {
  constexpr double few_chunks = 256;
  constexpr double few_bytes = 64 << 20;
  return volume(read_chunk_grid(metadata).chunk_counts(metadata.shape)) > few_chunks ||
         volume(metadata.shape) * static_cast<double>(metadata.type().size()) > few_bytes;
}

bool is_known_to_be_sparse(const ArrayState& state, const Job& job) {
  try {
    return survey_array(state, job).is_sparse();
  } catch (const Error& error) {
    // A bucket may allow reading and not listing.
    if (error.detail() == ErrorDetail::access_denied) return false;
    throw;
  }
}

}  // namespace

std::optional<SparseBoxes> SparseBoxes::of(const ArrayState& array, const Job& job) {
  if (!is_worth_listing(array.metadata) || !is_known_to_be_sparse(array, job)) return std::nullopt;
  SparseBoxes boxes;
  auto& rows = boxes.rows_;
  for_each_stored_box(array, job, [&](const Region& box) {
    std::vector<std::int64_t>& row = rows.emplace_back(box.start.begin(), box.start.end());
    row.insert(row.end(), box.count.begin(), box.count.end());
  });
  // A shard that is replaced while its index is read is visited again.
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return boxes;
}

Region SparseBoxes::operator[](std::size_t position) const {
  const std::vector<std::int64_t>& row = rows_[position];
  const std::size_t rank = row.size() / 2;
  Region box = Region::whole(Dims(rank, 0));
  for (std::size_t axis = 0; axis < rank; ++axis) {
    box.start[axis] = row[axis];
    box.count[axis] = row[rank + axis];
  }
  return box;
}

}  // namespace omnizarr
