#include "zarr/ops/convert/transplant.hpp"

#include <libdeflate.h>

#include "core/blob.hpp"
#include "zarr/ops/common/zstd_form.hpp"
#include "zarr/ops/convert/blosc_wrapping.hpp"

namespace omnizarr {
namespace {

/// The deflate stream of `zlib` (RFC 1950), which decodes to `plain`, in the wrapper of RFC 1952.
Parts as_gzip(const Bytes& zlib, const Bytes& plain) {
  constexpr std::size_t zlib_header = 2;
  constexpr std::size_t zlib_trailer = 4;
  static constexpr std::string_view header("\x1F\x8B\x08\0\0\0\0\0\0\xFF", 10);
  Buffer trailer(2 * sizeof(std::uint32_t));
  store_le<std::uint32_t>(trailer.data(), libdeflate_crc32(0, plain.data(), plain.size()));
  store_le(trailer.data() + sizeof(std::uint32_t), static_cast<std::uint32_t>(plain.size()));
  return {Bytes::borrow(as_bytes(header)),
          zlib.slice(zlib_header, zlib.size() - zlib_header - zlib_trailer), std::move(trailer)};
}

}  // namespace

Transplanter::Transplanter(const ArrayState& source, Transplant kind, const Job& job)
    : source_(source),
      kind_(kind),
      job_(job),
      sharding_(plain_sharding(*source.metadata.codecs)),
      codecs_(sharding_ != nullptr ? sharding_->inner_codecs() : *source.metadata.codecs),
      shape_(source.metadata.read_chunk_shape()),
      starts_with_zstd_frame_(ends_in_zstd(codecs_)) {}

std::shared_ptr<const Transplanter::Shard> Transplanter::open_shard(const Dims& index) {
  const Shape key = to_shape(index);
  if (const std::lock_guard lock(mutex_); open_shards_.contains(key)) return open_shards_[key];
  const Dims shape = source_.metadata.grid.shape_of(index);
  const FirstRead first = sharding_->index_read(shape);
  auto shard = std::make_shared<Shard>(Shard{source_.chunks->open(index, first, job_.quirks), {}});
  if (const StoredChunk& stored = shard->stored; stored.blob) {
    shard->index = with_key(stored.place, [&] {
      return sharding_->read_index(*stored.blob, shape, {&job_.quirks, stored.place});
    });
  }
  constexpr std::uint64_t spare_bytes = 4 << 20;
  constexpr std::uint64_t most_spare = 32;
  const std::lock_guard lock(mutex_);
  if (open_shards_.size() >
      job_.scheduler.width() + std::min(most_spare, spare_bytes / first.length)) {
    open_shards_.clear();
  }
  return open_shards_[key] = shard;
}

StoredChunk Transplanter::open(const Dims& origin) {
  const ChunkGrid& grid = source_.metadata.grid;
  Dims index;
  Dims inner;
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    index.push_back(grid.axes[axis].chunk_of(origin[axis]));
    inner.push_back((origin[axis] - grid.axes[axis].start_of(index[axis])) / shape_[axis]);
  }
  if (sharding_ == nullptr) return source_.chunks->open(index, {}, job_.quirks);
  const std::shared_ptr<const Shard> shard = open_shard(index);
  StoredChunk chunk = shard->stored;
  if (!chunk.blob) return chunk;
  const auto range = with_key(chunk.place, [&] {
    return shard->index->find(ravel(inner, sharding_->inner_counts(grid.shape_of(index))),
                              {&job_.quirks, chunk.place});
  });
  chunk.blob = range ? slice_of(chunk.blob, range->offset, range->length) : nullptr;
  return chunk;
}

std::optional<Parts> Transplanter::checked(const Bytes& encoded) const {
  QuirkLog quirks(false, false);
  const ChunkContext chunk{&quirks};
  Bytes plain;
  try {
    const ComputeSlot slot;
    if (kind_ == Transplant::zlib_to_gzip)
      plain = codecs_.decode_bytes(encoded, codecs_.serialized_size(shape_), chunk);
    if (plain.empty() || !codecs_.plain_swap_width()) codecs_.decode(encoded, shape_, chunk);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!quirks.entries().empty() || (starts_with_zstd_frame_ && !odd_zstd_form(encoded).empty()))
    return std::nullopt;
  if (kind_ == Transplant::zlib_to_blosc)
    return as_blosc_frame(encoded, shape_, source_.metadata.type());
  return kind_ == Transplant::zlib_to_gzip ? as_gzip(encoded, plain) : Parts{encoded};
}

std::optional<Parts> Transplanter::take(const Dims& origin) try {
  const StoredChunk chunk = open(origin);
  if (!chunk.blob) return Parts();
  if (chunk.codecs != nullptr || chunk.blob->size() > codecs_.encoded_size(shape_).max)
    return std::nullopt;
  return checked(with_key(chunk.place, [&] { return chunk.blob->read(0, chunk.blob->size()); }));
} catch (const Error& error) {
  // The chunk has been replaced since it was opened. The reader, which takes over, retries.
  if (error.code() != Errc::conflict) throw;
  return std::nullopt;
}

std::shared_ptr<MosaicTransplanter::OpenPiece> MosaicTransplanter::open_piece(std::size_t number) {
  if (const std::lock_guard lock(mutex_); latest_ && latest_->number == number) return latest_;
  auto piece =
      std::make_shared<OpenPiece>(number, mosaic_.open_piece(number), kinds_[number], job_);
  const std::lock_guard lock(mutex_);
  return latest_ = piece;
}

std::optional<Parts> MosaicTransplanter::take(const Region& box) {
  const std::optional<Mosaic::SourceChunk> chunk = mosaic_.chunk_for(box);
  if (!chunk || kinds_[chunk->piece] == Transplant::none) return std::nullopt;
  std::optional<Parts> parts = open_piece(chunk->piece)->transplanter.take(chunk->origin);
  // An absent chunk stands for its own source's fill value, which may not be the output's.
  if (parts && parts->empty()) parts.reset();
  return parts;
}

}  // namespace omnizarr
