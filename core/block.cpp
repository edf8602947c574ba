#include "core/block.hpp"

#include "core/copy.hpp"

namespace omnizarr {

Bytes Block::to_packed(std::size_t element_size, std::size_t stored_swap_width) const {
  const auto size = static_cast<std::size_t>(product(view.shape, element_size));
  const std::size_t swap = swap_width ^ stored_swap_width;
  if (swap == 0 && view.is_packed(element_size)) return {owner, {view.data, size}};
  Buffer copy(size);
  copy_elements(view, View::packed(copy.data(), view.shape, element_size), element_size, swap);
  return copy;
}

Block Block::padded(const Dims& shape, const Fill& fill, std::size_t element_size) const {
  Buffer memory(static_cast<std::size_t>(product(shape, element_size)));
  const View whole = View::packed(memory.data(), shape, element_size);
  copy_elements(ConstView::repeated(fill.element(), shape), whole, element_size);
  copy_elements(view, whole.box(Dims(shape.size(), 0), view.shape), element_size, swap_width);
  return {whole.as_const(), 0, both(Bytes(std::move(memory)).owner(), owner)};
}

std::shared_ptr<const void> both(std::shared_ptr<const void> first,
                                 std::shared_ptr<const void> second) {
  if (!first || !second) return first ? first : second;
  using Owner = std::shared_ptr<const void>;
  return std::make_shared<const std::pair<Owner, Owner>>(std::move(first), std::move(second));
}

}  // namespace omnizarr
