#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "omnizarr/array.hpp"

namespace omnizarr {

/// How one selection follows another.
struct AccessPattern {
  /// Later releases may add kinds.
  enum class Kind {
    unknown,         ///< There have been too few to tell.
    sequential,      ///< Each begins where the last one ended, in either direction.
    sliding_window,  ///< Each overlaps the last one.
    block,           ///< Tiles, row after row.
    sparse,          ///< In one direction, with gaps.
    random,
  };

  Kind kind = Kind::unknown;
  std::size_t axis = 0;  ///< Along which they move, unless the kind is unknown or random.
};

/// The pattern of the latest reads through this handle and its copies.
AccessPattern access_pattern(const Array& array);
/// What the latest of those reads selected, oldest first, with a range for each axis.
std::vector<Selection> recent_selections(const Array& array);

struct AdviceOptions {
  /// The most decoded bytes in a chunk. 0 means 1 MiB, or 64 KiB for a sparse or random pattern.
  std::uint64_t target_bytes = 0;
  /// How the array will be read. Give at most one of these three.
  AccessPattern pattern{};
  std::vector<std::size_t> whole_axes{};  ///< Never split, whatever the target.
  std::vector<Selection> selections{};
  /// Shards, of up to 1 GiB, are advised if the chunks would make more files than this.
  std::uint64_t max_files = 10'000;
};

/// A way to store an array, and what it costs.
struct ChunkLayout {
  Shape chunks{};
  Shape shards{};  ///< Empty for no sharding.
  /// Elements decoded for each one selected, with no cache.
  double read_amplification = 1;
  std::uint64_t files = 0;  ///< With every chunk present; at most 2^63 - 1.
};

struct Advice {
  ChunkLayout advised{};
  std::optional<ChunkLayout> current{};  ///< If the advice is for an existing array.
};

/// With default options, the chunks are those that create_array chooses.
Advice advise(const Shape& shape, const DataType& data_type, const AdviceOptions& options = {});
/// Unless `options` say how the array will be read, it goes by recent_selections().
Advice advise(const Array& array, const AdviceOptions& options = {});

}  // namespace omnizarr
