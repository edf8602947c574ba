// How the elements of one array get to the output, within the memory allowed.
#pragma once

#include "omnizarr/convert.hpp"
#include "zarr/ops/common/division.hpp"
#include "zarr/ops/convert/design.hpp"

namespace omnizarr {

/// An output's chunks: those that are encoded one at a time, and those that are stored.
struct OutputGrid {
  Dims piece;
  Dims stored;
  const CodecChain* piece_codecs;
  /// Null if a piece is a stored chunk.
  const Sharding* sharding;

  /// `array` has a regular grid, and outlives the result.
  static OutputGrid of(const ArrayMetadata& array);
};

/// One sweep from an array to another.
struct Pass {
  Dims tile;
  unsigned threads = 1;
  /// How many chunks are under way at once: more than `threads` where most wait for a server.
  unsigned width = 1;
  /// How many tiles are in memory at once.
  unsigned workers = 1;
  /// How many inner chunks of one shard are encoded before they are written out.
  std::uint64_t batch = 1;
  double reads_per_chunk = 1;
  /// The most text that the strings of a tile have.
  double tile_text_bytes = 0;
  /// The memory of one chunk that is under way, and of all that may be if local files prove slow.
  double chunk_bytes = 0;
  double bytes_for_chunks = 0;
};

enum class Transplant { none, same_bytes, zlib_to_gzip, zlib_to_blosc };

struct TransferPlan {
  Transplant transplant = Transplant::none;
  /// A temporary array, which `spill_pass` writes and `pass` then reads in place of the source. Its
  /// shape is set for each portion.
  std::optional<ArrayMetadata> spill{};
  Pass spill_pass{};
  Pass pass{};
  double element_bytes = 0;
  /// The memory for unfinished shards, where the output is not a folder.
  std::uint64_t shard_bytes = 0;
  /// For a Mosaic, how the chunks of each piece are copied. `transplant` then only says whether any
  /// are.
  std::vector<Transplant> piece_transplants{};
};

/// Throws Errc::limit_exceeded if even one chunk at a time takes more than `options.memory_bytes`.
/// With `is_cast_checked`, each tile is held in the source's type too; see CheckedCast.
TransferPlan plan_transfer(const ArrayState& source, const StoredValues& survey,
                           const ArrayState& output, bool is_cast_checked, const Division& division,
                           const ConvertOptions& options, bool writes_files);

/// What a report says of the plan, for an array whose new document is `metadata`.
ConvertedArray report_of_plan(const TransferPlan& plan, const Division& division, std::string path,
                              std::string metadata);

}  // namespace omnizarr
