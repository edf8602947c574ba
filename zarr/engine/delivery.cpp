#include "zarr/engine/delivery.hpp"

#include "core/cast.hpp"
#include "core/gather.hpp"

namespace omnizarr {

void deliver(const Block& block, const DataType& type, const Output& out) {
  if (out.field != nullptr) return out.field->copy_out(block, out.view, out.type, out.cast);
  if (out.string_sink != nullptr && type.is_variable_length()) {
    return (*out.string_sink)(block, out.view);
  }
  cast_elements(block.view, type, out.view, out.type, out.cast, block.swap_width);
}

void deliver(const Block& block, const DataType& type, const Picks& picks, const Output& out) {
  if (picks.empty()) return deliver(block, type, out);
  if (out.field == nullptr && out.string_sink == nullptr)
    return gather_cast(block.view, type, picks, out.view, out.type, out.cast, block.swap_width);
  for_each_picked_box(picks, out.view, [&](const Dims& start, const View& place) {
    deliver({block.view.box(start, place.shape), block.swap_width, block.owner}, type,
            {place, out.type, out.cast, out.string_sink, out.field});
  });
}

}  // namespace omnizarr
