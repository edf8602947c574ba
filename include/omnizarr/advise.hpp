#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "omnizarr/array.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

/// How successive selections move through an array.
struct AccessPattern {
  /// Later releases may add kinds.
  enum class Kind {
    unknown,         ///< There have been too few selections to tell.
    sequential,      ///< Each starts where the last one ended, in either direction.
    sliding_window,  ///< Each selection overlaps the previous one.
    block,           ///< The selections are tiles, read row after row.
    sparse,          ///< The selections move in one direction, with gaps.
    random,
  };

  Kind kind = Kind::unknown;
  /// The axis along which the selections move, unless the kind is unknown or random.
  std::size_t axis = 0;
};

/// The pattern of the latest reads through this handle and its copies.
OMNIZARR_EXPORT AccessPattern access_pattern(const Array& array);
/// The selections of the latest reads through this handle and its copies, oldest first. Each has a
/// range for every axis.
OMNIZARR_EXPORT std::vector<Selection> recent_selections(const Array& array);

struct AdviceOptions {
  /// The maximum decoded size of a chunk. 0 means 1 MiB, or 64 KiB for a sparse or random pattern.
  std::uint64_t target_bytes = 0;
  /// How the array will be read. Set at most one of `pattern`, `whole_axes` and `selections`.
  AccessPattern pattern{};
  /// These axes are never split, whatever `target_bytes` is.
  std::vector<std::size_t> whole_axes{};
  std::vector<Selection> selections{};
  /// Shards, of up to 1 GiB, are advised if the chunks would make more files than this.
  std::uint64_t max_files = 10'000;
};

/// A way to store an array, and what it costs.
struct ChunkLayout {
  Shape chunks{};
  Shape shards{};  ///< Empty for no sharding.
  /// The number of elements decoded per element selected, without a cache.
  double read_amplification = 1;
  std::uint64_t files = 0;  ///< The number of files if every chunk is present, capped at 2^63 - 1.
};

struct Advice {
  ChunkLayout advised{};
  std::optional<ChunkLayout> current{};  ///< Set if the advice is for an existing array.
};

/// Recommends a layout for a new array. With default options, the chunks are those that
/// create_array chooses.
OMNIZARR_EXPORT Advice advise(const Shape& shape, const DataType& data_type,
                              const AdviceOptions& options = {});
/// Recommends a layout for an existing array. Unless `options` say how the array will be read, the
/// advice is based on recent_selections().
OMNIZARR_EXPORT Advice advise(const Array& array, const AdviceOptions& options = {});

}  // namespace omnizarr
