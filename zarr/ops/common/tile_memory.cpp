#include "zarr/ops/common/tile_memory.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/copy.hpp"
#include "zarr/ops/common/string_sizes.hpp"

namespace omnizarr {

TileMemory::TileMemory(const DataType& type, const Dims& shape, double text_bytes)
    : type_(type),
      elements_(static_cast<std::size_t>(product(shape, element_size(type)))),
      text_(static_cast<std::size_t>(text_bytes)),
      sink_([this](const Block& strings, const View& place) { keep(strings, place); }) {}

Output TileMemory::next(const Dims& shape, Cast cast) {
  text_used_ = 0;
  further_text_.clear();
  return {View::packed(elements_.data(), shape, element_size(type_)), type_, cast, &sink_};
}

std::byte* TileMemory::allocate_text(std::size_t size) {
  const std::lock_guard lock(mutex_);
  if (size > text_.size() - text_used_) return further_text_.emplace_back(size).data();
  text_used_ += size;
  return text_.data() + (text_used_ - size);
}

void TileMemory::keep(const Block& strings, const View& place) {
  if (is_fill(strings)) return copy_elements(strings.view, place, sizeof(std::string_view));
  auto* free = reinterpret_cast<char*>(allocate_text(text_bytes(strings)));
  for_each_row(strings.view, place, [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i) {
      const auto string = load_le<std::string_view>(row.from + i * row.from_stride);
      store_le(row.to + i * row.to_stride, std::string_view(free, string.size()));
      free = std::copy(string.begin(), string.end(), free);
    }
  });
}

}  // namespace omnizarr
