// A mosaic: an array that is put together from pieces of the arrays of one or more sources. It is a
// Node like any other, so it is planned, copied and verified as any other array is.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "zarr/engine/composed_source.hpp"
#include "zarr/ops/join/runs.hpp"
#include "zarr/ops/join/source_pool.hpp"

namespace omnizarr {

struct MosaicPiece {
  struct Axis {
    /// Nothing for an axis that the source lacks, along which the piece has the length 1.
    std::optional<std::size_t> source_axis;
    Runs runs;
  };

  std::shared_ptr<const SourceArray> array;
  /// One for each axis of the mosaic.
  std::vector<Axis> axes{};
  /// The position along each axis of the source that the mosaic lacks.
  Dims corner{};
  /// Null if the elements are taken as they are.
  std::shared_ptr<const Recoding> recoding{};

  /// The form of its chunks, in the axes of the mosaic. Nothing if none of them can be copied.
  std::optional<ChunkForm> chunk_form() const;
};

/// What a copy of a mosaic is modelled on, where no option says otherwise.
struct MosaicLayout {
  Dims chunks;
  /// Empty if there are no shards.
  Shape shards{};
  Encoding encoding{};
  /// The codecs of the first source.
  std::shared_ptr<const CodecChain> codecs{};
};

class Mosaic final : public ComposedSource {
 public:
  struct Plan {
    Dims shape;
    DataType type;
    Fill fill;
    /// The axis along which the pieces follow each other. Without one, there is at most one piece.
    std::optional<std::size_t> axis{};
    /// None is empty. They may leave out the start of `axis`, which must then not be read.
    std::vector<MosaicPiece> pieces{};
    MosaicLayout layout{};
    DimensionNames names{};
    /// The JSON text of the attributes.
    std::string attributes = "{}";
  };

  /// The array has the location, the format and the key encoding of `model`.
  static TreeNode node_for(Plan plan, std::shared_ptr<SourcePool> pool, const TreeNode& model);
  /// Returns null for any other array.
  static const Mosaic* of(const ArrayState& array) {
    return dynamic_cast<const Mosaic*>(array.chunks.get());
  }

  Mosaic(Plan plan, std::shared_ptr<SourcePool> pool)
      : plan_(std::move(plan)), pool_(std::move(pool)) {}

  const Plan& plan() const { return plan_; }
  bool is_recoded() const;
  Array open_piece(std::size_t piece) const { return pool_->open(*plan_.pieces[piece].array); }

  struct SourceChunk {
    std::size_t piece;
    /// Of the chunk's first element, in the piece's source.
    Dims origin;
  };
  /// The chunk or inner chunk of a source that holds the elements of `box` in their order, and no
  /// other element, if there is one.
  std::optional<SourceChunk> chunk_for(const Region& box) const;

  void read(const Region& box, const Output& out, const Job& job) const override;
  void for_each_stored(const Job& job, StoredVisitor visit) const override;
  Dims read_unit() const override;
  double scratch_bytes() const override;
  void list(Visitor visit, QuirkLog& quirks) const override;
  unsigned concurrent_requests() const override;

 private:
  /// The number of the first piece that a box touches, and one more than that of the last.
  std::pair<std::size_t, std::size_t> pieces_in(const Region& box) const;
  void read_piece(const MosaicPiece& piece, const Region& box, const Output& out, Job job) const;
  void read_recoded(const MosaicPiece& piece, const ArrayState& source, const Region& region,
                    const Output& out, const Job& job) const;

  const Plan plan_;
  const std::shared_ptr<SourcePool> pool_;
};

}  // namespace omnizarr
