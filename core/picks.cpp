#include "core/picks.hpp"

#include <array>
#include <numeric>

namespace omnizarr {

void PickList::for_each_block(FunctionRef<void(std::span<const std::uint64_t>)> visit) const {
  const bool takes_all = count == end - begin;
  std::array<std::uint64_t, block_size> block;
  for (std::uint64_t first = begin; first < end; first += block_size) {
    std::size_t size = std::min<std::uint64_t>(block_size, end - first);
    if (takes_all && entries != nullptr) {
      visit({entries + first, size});
      continue;
    }
    if (entries != nullptr) {
      std::copy_n(entries + first, size, block.data());
    } else {
      std::iota(block.data(), block.data() + size, first);
    }
    for (std::size_t i = 0; !takes_all && i < axes.size(); ++i) {
      // Whether a scattered entry is kept cannot be predicted, so this loop does not branch on it.
      const PickedAxis picked = axes[i];
      std::size_t kept = 0;
      for (const std::uint64_t entry : std::span(block.data(), size)) {
        block[kept] = entry;
        kept += static_cast<std::uint64_t>(picked.at(entry)) <
                static_cast<std::uint64_t>(picked.extent);
      }
      size = kept;
    }
    if (size != 0) visit({block.data(), size});
  }
}

Dims selected_counts(const Region& region, const Picks& picks) {
  Dims counts = region.count;
  for (const PickList& list : picks) {
    for (const PickedAxis& picked : list.axes) counts[picked.axis] = 1;
    counts[list.values_axis()] = static_cast<std::int64_t>(list.count);
  }
  return counts;
}

Picks permuted(Picks picks, const Dims& order) {
  if (picks.empty()) return picks;
  const Dims inverse = inverse_permutation(order);
  for (PickList& list : picks) {
    for (PickedAxis& picked : list.axes)
      picked.axis = static_cast<std::size_t>(inverse[picked.axis]);
  }
  return picks;
}

}  // namespace omnizarr
