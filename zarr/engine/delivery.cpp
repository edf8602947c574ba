#include "zarr/engine/delivery.hpp"

#include "core/cast.hpp"

namespace omnizarr {

void deliver(const Block& block, const DataType& type, const Output& out) {
  if (out.field != nullptr) return out.field->copy_out(block, out.view, out.type, out.cast);
  if (out.string_sink != nullptr && type.is_variable_length()) {
    return (*out.string_sink)(block, out.view);
  }
  cast_elements(block.view, type, out.view, out.type, out.cast, block.swap_width);
}

}  // namespace omnizarr
