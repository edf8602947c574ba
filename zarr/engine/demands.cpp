#include "zarr/engine/demands.hpp"

#include <limits>

#include "core/pick_walk.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t greatest_count = std::numeric_limits<std::int64_t>::max();

}  // namespace

Demand Demand::permuted(const Dims& order) const {
  Demand result{region.permuted(order), out, omnizarr::permuted(picks, order), item};
  if (out) result.out->view = out->view.permuted(order);
  return result;
}

void Demands::add(Demand demand) {
  const auto& [start, step, count] = demand.region;
  const std::optional<Output>& out = demand.out;
  rank_ = count.size();
  if (axes_.empty()) axes_.reserve(rank_);
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    axes_.push_back({start[axis], step[axis], count[axis], out ? out->view.shape[axis] : 0,
                     out ? out->view.strides[axis] : 0});
  }
  if (!out) return entries_.push_back({std::move(demand.picks), demand.item});
  entries_.push_back({std::move(demand.picks), demand.item, out->view.data, &out->type, out->cast,
                      out->string_sink, out->field});
}

Demand Demands::operator[](std::size_t number) const {
  const Entry& entry = entries_[number];
  Region region;
  View view;
  view.data = entry.data;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const auto& [start, step, count, length, stride] = axes_[number * rank_ + axis];
    region.start.push_back(start);
    region.step.push_back(step);
    region.count.push_back(count);
    view.shape.push_back(length);
    view.strides.push_back(stride);
  }
  if (entry.type == nullptr) return {region, std::nullopt, entry.picks, entry.item};
  return {region, Output{view, *entry.type, entry.cast, entry.string_sink, entry.field},
          entry.picks, entry.item};
}

std::int64_t Demands::elements() const {
  std::int64_t sum = 0;
  for (std::size_t number = 0; number < size(); ++number) {
    const Demand demand = (*this)[number];
    const auto count = checked_product(selected_counts(demand.region, demand.picks));
    sum += std::min(count.value_or(greatest_count), greatest_count - sum);
  }
  return sum;
}

std::uint64_t Demands::most_chunks(const ChunkGrid& grid, const Dims& bounds) const {
  std::uint64_t sum = 0;
  for (std::size_t number = 0; number < size(); ++number) {
    const Demand demand = (*this)[number];
    sum = std::min<std::uint64_t>(
        sum + omnizarr::most_chunks(grid, bounds, demand.region, demand.picks), greatest_count);
  }
  return sum;
}

}  // namespace omnizarr
