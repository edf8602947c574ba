#include "core/pick_walk.hpp"

#include <bit>
#include <compare>
#include <limits>
#include <numeric>

namespace omnizarr {
namespace {

/// Numbers the chunks that the region spans along one listed axis, from 0.
class ChunkNumbers {
 public:
  ChunkNumbers(const ChunkGrid& grid, const Region& region, const PickedAxis& picked)
      : axis_(&grid.axes[picked.axis]),
        picked_(picked),
        start_(region.start[picked.axis]),
        first_(axis_->chunk_of(start_)),
        count_(axis_->chunk_of(start_ + picked.extent - 1) - first_ + 1) {
    if (axis_->runs().size() != 1) return;
    length_ = static_cast<std::uint64_t>(axis_->runs()[0].length);
    if (std::has_single_bit(length_)) shift_ = std::countr_zero(length_);
  }

  std::int64_t count() const { return count_; }

  std::uint64_t of(std::uint64_t entry) const {
    const std::int64_t position = start_ + picked_.at(entry);
    const auto unsigned_position = static_cast<std::uint64_t>(position);
    const std::uint64_t chunk = shift_ >= 0 ? unsigned_position >> shift_
                                : length_ != 0
                                    ? unsigned_position / length_
                                    : static_cast<std::uint64_t>(axis_->chunk_of(position));
    return chunk - static_cast<std::uint64_t>(first_);
  }

 private:
  const GridAxis* axis_;
  PickedAxis picked_;
  std::int64_t start_;
  std::int64_t first_;
  std::int64_t count_;
  std::uint64_t length_ = 0;
  int shift_ = -1;
};

/// The axes of a list along which it spans more than one chunk.
std::vector<ChunkNumbers> spanned_axes(const ChunkGrid& grid, const Region& region,
                                       const PickList& list) {
  std::vector<ChunkNumbers> spanned;
  for (const PickedAxis& picked : list.axes) {
    if (const ChunkNumbers numbers(grid, region, picked); numbers.count() > 1)
      spanned.push_back(numbers);
  }
  return spanned;
}

std::optional<std::int64_t> chunks_spanned(const std::vector<ChunkNumbers>& axes) {
  Dims counts;
  for (const ChunkNumbers& numbers : axes) counts.push_back(numbers.count());
  return checked_product(counts);
}

int bits_below(std::uint64_t limit) { return static_cast<int>(std::bit_width(limit - 1)); }

/// Sorts numbers whose bits below `low` ascend already, and which have `bits` more.
void sort_by_high_bits(std::vector<std::uint64_t>& numbers, int low, int bits) {
  if (std::is_sorted(numbers.begin(), numbers.end())) return;
  if (numbers.size() < 64) return std::sort(numbers.begin(), numbers.end());
  constexpr int widest_digit = 11;
  const int passes = (bits + widest_digit - 1) / widest_digit;
  const int width = (bits + passes - 1) / passes;
  const std::uint64_t digit = (std::uint64_t{1} << width) - 1;
  std::vector<std::uint64_t> moved(numbers.size());
  std::vector<std::size_t> places;
  for (int shift = low; shift < low + bits; shift += width) {
    places.assign(digit + 2, 0);
    for (const std::uint64_t number : numbers) ++places[(number >> shift & digit) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const std::uint64_t number : numbers) moved[places[number >> shift & digit]++] = number;
    numbers.swap(moved);
  }
}

/// The places in `sorted` at which a new chunk starts, and its size.
template <class Differ>
std::vector<std::uint64_t> group_starts(const std::vector<std::uint64_t>& sorted,
                                        const Differ& differ) {
  std::vector<std::uint64_t> starts{0};
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    if (differ(sorted[i - 1], sorted[i])) starts.push_back(i);
  }
  starts.push_back(sorted.size());
  return starts;
}

/// Fills `sorted` with the entries of `list`, in the C order of their chunks and then ascending.
/// Returns their group_starts().
std::vector<std::uint64_t> sort_by_chunk(const PickList& list,
                                         const std::vector<ChunkNumbers>& axes,
                                         std::vector<std::uint64_t>& sorted) {
  sorted.reserve(list.count);
  list.for_each_block([&](std::span<const std::uint64_t> block) {
    sorted.insert(sorted.end(), block.begin(), block.end());
  });
  const int entry_bits = bits_below(sorted.back() + 1);
  const std::optional<std::int64_t> chunks = chunks_spanned(axes);
  const int chunk_bits = chunks ? bits_below(static_cast<std::uint64_t>(*chunks)) : 64;
  if (entry_bits + chunk_bits >= 64) {
    const auto compare = [&](std::uint64_t one, std::uint64_t other) {
      for (const ChunkNumbers& numbers : axes) {
        if (const auto order = numbers.of(one) <=> numbers.of(other); std::is_neq(order))
          return order;
      }
      return std::strong_ordering::equal;
    };
    std::stable_sort(sorted.begin(), sorted.end(), [&](std::uint64_t one, std::uint64_t other) {
      return std::is_lt(compare(one, other));
    });
    return group_starts(sorted, [&](std::uint64_t one, std::uint64_t other) {
      return std::is_neq(compare(one, other));
    });
  }
  // The number of each entry's chunk is put into the bits above the entry.
  const std::uint64_t entry_mask = (std::uint64_t{1} << entry_bits) - 1;
  std::uint64_t weight = entry_mask + 1;
  for (std::size_t i = axes.size(); i-- > 0;) {
    const ChunkNumbers numbers = axes[i];
    for (std::uint64_t& keyed : sorted) keyed += numbers.of(keyed & entry_mask) * weight;
    weight *= static_cast<std::uint64_t>(numbers.count());
  }
  sort_by_high_bits(sorted, entry_bits, chunk_bits);
  std::vector<std::uint64_t> starts = group_starts(
      sorted, [=](std::uint64_t one, std::uint64_t other) { return (one ^ other) > entry_mask; });
  for (std::uint64_t& keyed : sorted) keyed &= entry_mask;
  return starts;
}

/// The region with one position, or none if it is empty, along each listed axis.
Region without_lists(Region region, const Picks& picks) {
  for (const PickList& list : picks) {
    for (const PickedAxis& picked : list.axes)
      region.count[picked.axis] = std::min<std::int64_t>(picked.extent, 1);
  }
  return region;
}

/// The entries of a list that fall into some consecutive chunks along one axis.
struct Stretch {
  std::uint64_t count = 0;
  std::int64_t low = std::numeric_limits<std::int64_t>::max();
  std::int64_t high = 0;
  std::uint64_t first_entry = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last_entry = 0;

  void add(const Stretch& other) {
    count += other.count;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    first_entry = std::min(first_entry, other.first_entry);
    last_entry = std::max(last_entry, other.last_entry);
  }
};

/// Cuts a list between the chunks along `picked`. Each stretch spans fewer chunks than the region,
/// or has at most `limit` entries.
std::vector<Stretch> stretches_of(const PickList& list, const PickedAxis& picked,
                                  const ChunkNumbers& numbers, std::uint64_t limit) {
  constexpr int bin_bits = 12;
  const int shift = std::max(0, bits_below(static_cast<std::uint64_t>(numbers.count())) - bin_bits);
  std::vector<Stretch> bins(static_cast<std::size_t>((numbers.count() - 1) >> shift) + 1);
  list.for_each_block([&](std::span<const std::uint64_t> block) {
    for (const std::uint64_t entry : block) {
      const std::int64_t position = picked.at(entry);
      bins[numbers.of(entry) >> shift].add({1, position, position, entry, entry});
    }
  });
  std::vector<Stretch> stretches;
  for (const Stretch& bin : bins) {
    if (bin.count == 0) continue;
    if (stretches.empty() || stretches.back().count + bin.count > limit) stretches.emplace_back();
    stretches.back().add(bin);
  }
  return stretches;
}

/// Restricts a list to the candidates that may belong to `stretch`. This is what makes the rounds
/// of a sorted list take linear time.
void restrict_candidates(PickList& list, const Stretch& stretch) {
  const auto place_of = [&](std::uint64_t entry) {
    if (list.entries == nullptr) return entry;
    return static_cast<std::uint64_t>(
        std::lower_bound(list.entries + list.begin, list.entries + list.end, entry) - list.entries);
  };
  list.begin = place_of(stretch.first_entry);
  list.end = place_of(stretch.last_entry) + 1;
  list.count = stretch.count;
}

void visit_rounds(const ChunkGrid& grid, const Region& region, const Picks& picks,
                  FunctionRef<void(const Region&, const Picks&)> visit, std::uint64_t limit) {
  for (std::size_t i = 0; i < picks.size(); ++i) {
    for (std::size_t j = 0; picks[i].count > limit && j < picks[i].axes.size(); ++j) {
      const PickedAxis& picked = picks[i].axes[j];
      const ChunkNumbers numbers(grid, region, picked);
      if (numbers.count() == 1) continue;
      for (const Stretch& stretch : stretches_of(picks[i], picked, numbers, limit)) {
        Region part = region;
        Picks fewer = picks;
        restrict_candidates(fewer[i], stretch);
        part.start[picked.axis] += stretch.low;
        fewer[i].axes[j].origin += stretch.low;
        part.count[picked.axis] = fewer[i].axes[j].extent = stretch.high - stretch.low + 1;
        visit_rounds(grid, part, fewer, visit, limit);
      }
      return;
    }
  }
  visit(region, picks);
}

}  // namespace

PickWalk::PickWalk(const ChunkGrid& grid, const Dims& bounds, const Region& region,
                   const Picks& picks)
    : grid_(grid),
      bounds_(bounds),
      start_(region.start),
      boxes_(grid, bounds, without_lists(region, picks)),
      size_(boxes_.size()) {
  if (size_ == 0) return;
  for (const PickList& list : picks) {
    Groups& groups = groups_.emplace_back(Groups{list});
    if (const auto axes = spanned_axes(grid, region, list); !axes.empty())
      groups.starts = sort_by_chunk(list, axes, groups.sorted);
    size_ = static_cast<std::uint64_t>(product({static_cast<std::int64_t>(size_)}, groups.size()));
  }
}

PickedPiece PickWalk::operator[](std::uint64_t position) const {
  if (groups_.empty()) return {boxes_[position], {}};
  PickedPiece piece{boxes_[position % boxes_.size()], Picks(groups_.size())};
  position /= boxes_.size();
  for (std::size_t i = groups_.size(); i-- > 0;) {
    const Groups& groups = groups_[i];
    PickList& list = piece.picks[i] = groups.list;
    if (!groups.sorted.empty()) {
      list.entries = groups.sorted.data();
      list.begin = groups.starts[position % groups.size()];
      list.end = groups.starts[position % groups.size() + 1];
      list.count = list.end - list.begin;
      position /= groups.size();
    }
    Dims lows(list.axes.size(), std::numeric_limits<std::int64_t>::max());
    Dims highs(list.axes.size(), 0);
    list.for_each_block([&](std::span<const std::uint64_t> block) {
      for (std::size_t j = 0; j < list.axes.size(); ++j) {
        std::int64_t low = lows[j];
        std::int64_t high = highs[j];
        for (const std::uint64_t entry : block) {
          const std::int64_t at = list.axes[j].at(entry);
          low = std::min(low, at);
          high = std::max(high, at);
        }
        lows[j] = low;
        highs[j] = high;
      }
    });
    for (std::size_t j = 0; j < list.axes.size(); ++j) {
      PickedAxis& picked = list.axes[j];
      const std::size_t axis = picked.axis;
      const GridAxis& chunks = grid_.axes[axis];
      const std::int64_t chunk = chunks.chunk_of(start_[axis] + lows[j]);
      picked.origin += lows[j];
      picked.extent = highs[j] - lows[j] + 1;
      piece.box.index[axis] = chunk;
      piece.box.shape[axis] = chunks.length_of(chunk);
      piece.box.cut[axis] = std::min(piece.box.shape[axis], bounds_[axis] - chunks.start_of(chunk));
      piece.box.region.start[axis] = start_[axis] + lows[j] - chunks.start_of(chunk);
      piece.box.region.count[axis] = picked.extent;
    }
  }
  return piece;
}

void for_each_round(const ChunkGrid& grid, const Region& region, const Picks& picks,
                    FunctionRef<void(const Region&, const Picks&)> visit, std::uint64_t limit) {
  for (const PickList& list : picks) limit = std::max(limit, list.count / 64);
  visit_rounds(grid, region, picks, visit, limit);
}

std::uint64_t most_chunks(const ChunkGrid& grid, const Dims& bounds, const Region& region,
                          const Picks& picks) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  Dims factors{
      static_cast<std::int64_t>(ChunkWalk(grid, bounds, without_lists(region, picks)).size())};
  if (factors[0] == 0) return 0;
  for (const PickList& list : picks) {
    factors.push_back(std::min(static_cast<std::int64_t>(list.count),
                               chunks_spanned(spanned_axes(grid, region, list)).value_or(most)));
  }
  return static_cast<std::uint64_t>(checked_product(factors).value_or(most));
}

}  // namespace omnizarr
