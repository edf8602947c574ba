// The one description of an array that every dialect parses into. The engine knows no other.
#pragma once

#include <optional>

#include "codecs/chain.hpp"
#include "core/chunk_grid.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// How a chunk's index becomes its key, below the array's folder.
struct KeyEncoding {
  std::string prefix;  ///< Ahead of the first number.
  char separator = '.';
  std::string scalar_key = "0";  ///< The key of the only chunk of an array of rank 0.
  bool reversed = false;         ///< Whether the last axis comes first.
  /// Whether writers are known to use the other separator without saying so.
  bool separator_in_doubt = false;

  std::string key(const Dims& index) const;
  /// Nothing unless `key` is exactly what key() gives for some index of `rank` numbers.
  std::optional<Dims> parse(std::string_view key, std::size_t rank) const;
  KeyEncoding with_other_separator() const;
};

struct ArrayMetadata {
  Dims shape;
  ChunkGrid grid;
  KeyEncoding keys;
  std::shared_ptr<const CodecChain> codecs;
  /// Empty if the document has none. v2 keeps them in the attributes.
  DimensionNames dimension_names{};

  const DataType& type() const { return codecs->elements().type; }
  const Fill& fill() const { return codecs->elements().fill; }
  /// The shape of the innermost chunks, as Array::chunks() gives it.
  Dims read_chunk_shape() const;
};

/// Reads a list of lengths, none below `least`. A plain number is taken as a list of one.
Dims parse_lengths(const JsonCursor& list, std::int64_t least);
/// Reads the chunk shape of a regular grid over an array of `shape`.
ChunkGrid parse_regular_grid(const JsonCursor& chunk_shape, const Dims& shape);

}  // namespace omnizarr
