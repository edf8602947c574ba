// Taking the chunks of a source still encoded. Each is decoded all the same, which costs far less
// than encoding, so that neither damage nor a quirk gets into the output.
#pragma once

#include <map>

#include "zarr/ops/convert/plan.hpp"
#include "zarr/ops/join/mosaic.hpp"

namespace omnizarr {

/// Any thread may call take().
class Transplanter {
 public:
  /// `source` and `job` must outlive it.
  Transplanter(const ArrayState& source, Transplant kind, const Job& job);

  /// The chunk or inner chunk whose first element is at `origin`; no parts if it is absent. Nothing
  /// if it cannot be copied, and then reading its elements tells what is wrong with it, if
  /// anything.
  std::optional<Parts> take(const Dims& origin);

 private:
  struct Shard {
    StoredChunk stored;
    std::optional<ShardIndex> index;
  };

  std::shared_ptr<const Shard> open_shard(const Dims& index);
  StoredChunk open(const Dims& origin);
  std::optional<Parts> checked(const Bytes& encoded) const;

  const ArrayState& source_;
  const Transplant kind_;
  const Job& job_;
  const Sharding* const sharding_;
  const CodecChain& codecs_;
  const Dims shape_;
  const bool starts_with_zstd_frame_;
  std::mutex mutex_;
  std::map<Shape, std::shared_ptr<const Shard>> open_shards_;
};

/// The same for a Mosaic, whose chunks lie in its pieces. Any thread may call take().
class MosaicTransplanter {
 public:
  /// The arguments must outlive it. `kinds` has an entry for each piece.
  MosaicTransplanter(const Mosaic& mosaic, const std::vector<Transplant>& kinds, const Job& job)
      : mosaic_(mosaic), kinds_(kinds), job_(job) {}

  /// The chunk that holds `box`. Nothing if no source has one that can be copied.
  std::optional<Parts> take(const Region& box);

 private:
  struct OpenPiece {
    OpenPiece(std::size_t piece, const Array& array, Transplant kind, const Job& job)
        : number(piece), state(Access::of(array).state()), transplanter(*state, kind, job) {}

    const std::size_t number;
    const std::shared_ptr<const ArrayState> state;
    Transplanter transplanter;
  };

  std::shared_ptr<OpenPiece> open_piece(std::size_t number);

  const Mosaic& mosaic_;
  const std::vector<Transplant>& kinds_;
  const Job& job_;
  std::mutex mutex_;
  std::shared_ptr<OpenPiece> latest_;
};

}  // namespace omnizarr
