#include "zarr/foreign/hdf5/chunks.hpp"

#include <map>

#include "core/blob.hpp"
#include "core/bytes.hpp"
#include "core/text.hpp"
#include "zarr/foreign/hdf5/chunk_index.hpp"
#include "zarr/foreign/hdf5/driver.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_chunk = "read the chunk";

/// The last slab of a contiguous dataset, padded with zeros to the size of a whole chunk.
class PaddedBlob final : public Blob {
 public:
  PaddedBlob(std::shared_ptr<const Blob> start, std::uint64_t size)
      : start_(std::move(start)), size_(size) {}

  std::uint64_t size() const override { return size_; }
  std::string version() const override { return start_->version(); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    require_range(offset, out.size(), size_);
    const std::uint64_t stored =
        std::min<std::uint64_t>(out.size(), start_->size() - std::min(offset, start_->size()));
    if (stored != 0) start_->read_into(offset, out.first(stored));
    std::fill(out.begin() + stored, out.end(), std::byte{0});
  }

 private:
  std::shared_ptr<const Blob> start_;
  std::uint64_t size_;
};

/// Returns the chunk's filter mask.
unsigned read_raw_chunk(hid_t dataset, const Sizes& origin, std::span<std::byte> out) {
  std::uint32_t mask = 0;
#if H5_VERSION_GE(2, 0, 0)
  std::size_t size = out.size();
  check(H5Dread_chunk2(dataset, H5P_DEFAULT, origin.data(), &mask, out.data(), &size),
        reading_chunk);
  require_decoded_size(size, {out.size(), true});
#else
  check(H5Dread_chunk(dataset, H5P_DEFAULT, origin.data(), &mask, out.data()), reading_chunk);
#endif
  return mask;
}

class DatasetChunks final : public ChunkSource {
 public:
  DatasetChunks(std::shared_ptr<const Dataset> dataset, std::shared_ptr<const CodecChain> codecs,
                const Location& location)
      : owner_(std::move(dataset)),
        dataset_(*owner_),
        codecs_(std::move(codecs)),
        shown_(location.shown),
        concurrent_requests_(location.store->concurrent_requests()) {}

  StoredChunk open(const Dims& index, const FirstRead& /*first*/,
                   QuirkLog& /*quirks*/) const override {
    StoredChunk chunk{nullptr, shown_ + ": chunk " + to_string(index)};
    with_key(chunk.place, [&] {
      const Lock lock;
      const std::uint64_t size = stored_size(dataset_, index);
      if (size == 0) return;
      if (!dataset_.is_raw) {
        chunk.blob = Blob::of(decoded_by_library(index), dataset_.content->version());
      } else if (dataset_.layout == H5D_CHUNKED) {
        find_raw_chunk(index, size, chunk);
      } else {
        chunk.blob = slab(index, size);
      }
    });
    return chunk;
  }

  void list(Visitor visit, QuirkLog& /*quirks*/) const override {
    with_key(shown_, [&] { list_chunks(dataset_, visit); });
  }

  unsigned concurrent_requests() const override { return concurrent_requests_; }

 private:
  void find_raw_chunk(const Dims& index, std::uint64_t size, StoredChunk& chunk) const {
    require_range(0, size, dataset_.content->size());
    Buffer bait(size);
    ReadTrap trap(bait.span());
    unsigned mask = read_raw_chunk(*dataset_.handle, origin_of(dataset_, index), bait.span());
    chunk.blob = trap.offset() ? slice_of(dataset_.content, *trap.offset(), size)
                               : Blob::of(std::move(bait), dataset_.content->version());
    mask = effective_mask(dataset_.filters, mask);
    if (mask == 0) return;
    std::shared_ptr<const CodecChain>& codecs = masked_codecs_[mask];
    // The array's own codec chain has already been checked against the limit on a chunk's size.
    const ContextOptions unlimited{.max_chunk_bytes = std::numeric_limits<std::int64_t>::max()};
    if (!codecs) codecs = dataset_.codecs({unlimited}, mask);
    chunk.codecs = codecs.get();
  }

  std::shared_ptr<const Blob> slab(const Dims& index, std::uint64_t size) const {
    const std::size_t element = H5Tget_size(dataset_.file_type);
    const auto whole = slice_of(dataset_.content, H5Dget_offset(*dataset_.handle),
                                product(dataset_.extent, element));
    const std::int64_t first = ravel(from_sizes(origin_of(dataset_, index)), dataset_.extent);
    return std::make_shared<PaddedBlob>(slice_of(whole, first * element, size), chunk_bytes());
  }

  std::size_t chunk_bytes() const {
    return product(dataset_.chunk_shape, dataset_.stored.type.size());
  }

  /// Lets libhdf5 decode the chunk, and returns it as the array's codecs would encode it. For such
  /// a dataset, those codecs include none of the filters.
  Bytes decoded_by_library(const Dims& index) const {
    if (dataset_.stored.type.is_variable_length()) return encoded_strings(index);
    Buffer chunk = filled_chunk();
    if (!dataset_.text_fields) {
      dataset_.read_chunk(index, chunk.data());
      return chunk;
    }
    const std::size_t size = dataset_.stored.type.size();
    dataset_.visit_chunk(index, [&](std::size_t position, const std::byte* record) {
      std::byte* out = chunk.data() + position * size;
      std::fill_n(out, size, std::byte{0});
      dataset_.text_fields->widen(record, out);
    });
    return chunk;
  }

  Bytes encoded_strings(const Dims& index) const {
    const Fill& fill = dataset_.fill;
    std::vector<std::string_view> strings(product(dataset_.chunk_shape),
                                          fill.is_stated() ? fill.bytes() : std::string_view());
    const TextSource source = dataset_.element.texts.front().source;
    std::vector<std::string> regions(source == TextSource::region_reference ? strings.size() : 1);
    const auto take = [&](std::size_t position, const std::byte* item) {
      const std::string_view text =
          text_at(source, item, *dataset_.references, regions[position % regions.size()]);
      if (dataset_.stored.type.kind() == Kind::string && !is_utf8(text)) {
        fail(Errc::corrupt_data, "element {} is not UTF-8: {}", position,
             printable(text.substr(0, 40)));
      }
      strings[position] = text;
    };
    Bytes encoded;
    dataset_.visit_chunk(index, take, [&] {
      encoded = codecs_->encode(Block::packed(Bytes::borrow(std::as_bytes(std::span(strings))),
                                              dataset_.chunk_shape, sizeof(std::string_view)),
                                {});
    });
    return encoded;
  }

  Buffer filled_chunk() const {
    const StoredType& stored = dataset_.stored;
    const std::size_t size = stored.type.size();
    const Fill fill = dataset_.fill.is_usable() ? dataset_.fill : Fill::unstated(stored.type);
    Buffer chunk(chunk_bytes());
    std::copy_n(fill.element(), size, chunk.data());
    stored.order.apply(chunk.data(), 1, size);
    for (std::size_t done = size; done < chunk.size(); done *= 2) {
      std::copy_n(chunk.data(), std::min(done, chunk.size() - done), chunk.data() + done);
    }
    return chunk;
  }

  std::shared_ptr<const Dataset> owner_;
  const Dataset& dataset_;
  std::shared_ptr<const CodecChain> codecs_;
  std::string shown_;
  unsigned concurrent_requests_;
  /// The codec chain for each filter mask. Guarded by the Lock.
  mutable std::map<unsigned, std::shared_ptr<const CodecChain>> masked_codecs_;
};

}  // namespace

std::shared_ptr<const ChunkSource> chunks_of(std::shared_ptr<const Dataset> dataset,
                                             std::shared_ptr<const CodecChain> codecs,
                                             const Location& location) {
  return std::make_shared<DatasetChunks>(std::move(dataset), std::move(codecs), location);
}

}  // namespace omnizarr::hdf5
