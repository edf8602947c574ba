#include "zarr/ops/common/tiles.hpp"

#include <algorithm>
#include <atomic>

namespace omnizarr {

Tiles::Tiles(const Portion& portion, const Dims& tile, const Dims& stored)
    : box_(portion.box), cell_(portion.cell), tile_(tile), unit_(tile), is_dense_(!portion.stored) {
  for (std::size_t axis = 0; axis < tile.size(); ++axis)
    unit_[axis] = std::max(tile[axis], stored[axis]);
  if (is_dense_) {
    unit_count_ =
        static_cast<std::uint64_t>(product(ChunkGrid::regular(unit_).chunk_counts(box_.count)));
    return;
  }
  portion.stored([&](const Region& box) { include(box); });
  sort_rows();
  const std::size_t count = rows_.size() / row_width();
  for (std::size_t row = 0; row < count; ++row) {
    if (row == 0 || origin_in(row, 0) != origin_in(row - 1, 0)) unit_rows_.push_back(row);
  }
  unit_count_ = unit_rows_.size();
  unit_rows_.push_back(count);
}

Dims Tiles::origin_around(Dims position, const Dims& size) const {
  for (std::size_t axis = 0; axis < position.size(); ++axis)
    position[axis] -= (position[axis] - box_.start[axis]) % cell_[axis] % size[axis];
  return position;
}

Region Tiles::box_at(const Dims& origin, const Dims& size) const {
  Dims count = size;
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    const std::int64_t offset = origin[axis] - box_.start[axis];
    count[axis] =
        std::min({size[axis], cell_[axis] - offset % cell_[axis], box_.count[axis] - offset});
  }
  return Region::box(origin, count);
}

void Tiles::for_each_touching(const Region& box, const Dims& size,
                              FunctionRef<bool(const Region&)> visit) const {
  const Dims first = origin_around(box.start, size);
  Dims origin = first;
  for (bool has_more = true; has_more;) {
    const Region next = box_at(origin, size);
    if (!visit(next)) return;
    has_more = false;
    for (std::size_t axis = origin.size(); !has_more && axis-- > 0;) {
      origin[axis] += next.count[axis];
      has_more = origin[axis] < box.start[axis] + box.count[axis];
      if (!has_more) origin[axis] = first[axis];
    }
  }
}

void Tiles::include(const Region& box) {
  for_each_touching(box, tile_, [&](const Region& tile) {
    const Dims unit = origin_around(tile.start, unit_);
    rows_.insert(rows_.end(), unit.begin(), unit.end());
    rows_.insert(rows_.end(), tile.start.begin(), tile.start.end());
    return true;
  });
  // Many boxes may touch the same tiles, so the repeats are dropped now and then.
  constexpr std::size_t least_to_sort = 1 << 16;
  if (rows_.size() > 2 * sorted_size_ + least_to_sort) sort_rows();
}

void Tiles::sort_rows() {
  const std::size_t width = row_width();
  std::vector<const std::int64_t*> order;
  order.reserve(rows_.size() / width);
  for (std::size_t at = 0; at < rows_.size(); at += width) order.push_back(&rows_[at]);
  std::sort(order.begin(), order.end(), [width](const std::int64_t* a, const std::int64_t* b) {
    return std::lexicographical_compare(a, a + width, b, b + width);
  });
  std::vector<std::int64_t> sorted;
  const std::int64_t* previous = nullptr;
  for (const std::int64_t* row : order) {
    if (previous == nullptr || !std::equal(row, row + width, previous))
      sorted.insert(sorted.end(), row, row + width);
    previous = row;
  }
  rows_ = std::move(sorted);
  sorted_size_ = rows_.size();
}

Dims Tiles::origin_in(std::size_t row, std::size_t half) const {
  Dims origin(tile_.size(), 0);
  std::copy_n(&rows_[row * row_width() + half * origin.size()], origin.size(), origin.begin());
  return origin;
}

Region Tiles::unit(std::uint64_t position) const {
  if (!is_dense_) return box_at(origin_in(unit_rows_[position], 0), unit_);
  Dims origin = box_.start;
  auto rest = static_cast<std::int64_t>(position);
  for (std::size_t axis = origin.size(); axis-- > 0;) {
    const std::int64_t count = divide_up(box_.count[axis], unit_[axis]);
    origin[axis] += rest % count * unit_[axis];
    rest /= count;
  }
  return box_at(origin, unit_);
}

void Tiles::for_each_tile(std::uint64_t unit_position, BoxVisitor visit) const {
  if (is_dense_) {
    return for_each_touching(unit(unit_position), tile_, [&](const Region& tile) {
      visit(tile);
      return true;
    });
  }
  for (std::size_t row = unit_rows_[unit_position]; row < unit_rows_[unit_position + 1]; ++row)
    visit(box_at(origin_in(row, 1), tile_));
}

void Tiles::for_each_gap(FunctionRef<bool(const Region&)> visit) const {
  if (is_dense_) return;
  std::uint64_t passed = 0;
  for_each_touching(box_, unit_, [&](const Region& unit) {
    if (passed == unit_count_ || unit.start != origin_in(unit_rows_[passed], 0)) return visit(unit);
    ++passed;
    return true;
  });
}

void run_workers(const Scheduler& scheduler, unsigned workers, std::uint64_t count,
                 FunctionRef<void(NextUnit)> work) {
  std::atomic<std::uint64_t> taken = 0;
  const auto next = [&]() -> std::optional<std::uint64_t> {
    const std::uint64_t position = taken++;
    return position < count ? std::optional(position) : std::nullopt;
  };
  scheduler.parallel_for(std::min<std::uint64_t>(workers, count), [&](std::uint64_t /*worker*/) {
    try {
      work(next);
    } catch (...) {
      taken = count;
      throw;
    }
  });
}

}  // namespace omnizarr
