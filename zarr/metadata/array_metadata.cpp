#include "zarr/metadata/array_metadata.hpp"

#include "codecs/sharding.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr {

std::string KeyEncoding::key(const Dims& index) const {
  if (index.empty()) return scalar_key;
  std::string text = prefix;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (axis != 0) text += separator;
    text += std::to_string(index[reversed ? index.size() - 1 - axis : axis]);
  }
  return text;
}

std::optional<Dims> KeyEncoding::parse(std::string_view text, std::size_t rank) const {
  Dims index;
  if (rank != 0) {
    if (!text.starts_with(prefix)) return std::nullopt;
    const std::vector<std::string_view> numbers = split(text.substr(prefix.size()), separator);
    if (numbers.size() != rank) return std::nullopt;
    for (const std::string_view number : numbers) {
      const std::int64_t value = parse_integer(number).value_or(-1);
      if (value < 0) return std::nullopt;
      index.push_back(value);
    }
  }
  if (reversed) index = omnizarr::reversed(index);
  return key(index) == text ? std::optional(index) : std::nullopt;
}

KeyEncoding KeyEncoding::with_other_separator() const {
  KeyEncoding other = *this;
  other.separator = separator == '.' ? '/' : '.';
  if (prefix.ends_with(separator)) other.prefix.back() = other.separator;
  return other;
}

Dims ArrayMetadata::read_chunk_shape() const {
  Dims chunk = grid.largest_chunk();
  Dims order = identity_permutation(shape.size());
  for (const CodecChain* chain = codecs.get(); chain->sharding() != nullptr;
       chain = &chain->sharding()->inner_codecs()) {
    const std::optional<Dims>& permutation = chain->permutation();
    if (!permutation) break;
    order = permuted(order, *permutation);
    chunk = permuted(chain->sharding()->inner_shape(), inverse_permutation(order));
  }
  return chunk;
}

Dims parse_lengths(const JsonCursor& list, std::int64_t least) {
  if (!list.is_integer()) return list.dims(least);
  const std::int64_t length = list.integer(least, std::numeric_limits<std::int64_t>::max());
  list.tolerate(QuirkId::scalar_for_list, list.shown() + " is not a list");
  return {length};
}

ChunkGrid parse_regular_grid(const JsonCursor& chunk_shape, const Dims& shape) {
  Dims lengths = parse_lengths(chunk_shape, 0);
  if (lengths.size() != shape.size()) {
    chunk_shape.refuse(fmt::format("the chunk shape {} has rank {}, but the shape {} has rank {}",
                                   to_string(lengths), lengths.size(), to_string(shape),
                                   shape.size()));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (lengths[axis] != 0) continue;
    if (shape[axis] != 0) {
      chunk_shape.refuse(fmt::format(
          "the chunk length is 0 on axis {}, which has {} elements; expected at least 1", axis,
          shape[axis]));
    }
    chunk_shape.tolerate(QuirkId::zero_chunk_length,
                         fmt::format("the chunk length is 0 on axis {}", axis));
    lengths[axis] = 1;
  }
  return ChunkGrid::regular(lengths);
}

}  // namespace omnizarr
