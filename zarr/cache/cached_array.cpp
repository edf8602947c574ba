#include "zarr/cache/cached_array.hpp"

#include <chrono>

#include "core/blob.hpp"
#include "core/copy.hpp"
#include "zarr/cache/invalidation.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/store/directory_store.hpp"

namespace omnizarr {
namespace {

using Admission = ChunkCache::Admission;
using Part = ChunkCache::Part;
using Record = ChunkCache::Record;
using BlobPtr = std::shared_ptr<const Blob>;

/// A source that takes this long to open a chunk, this often in a row, has latency whatever it
/// says: a network file system, for one.
constexpr auto slow_open = std::chrono::milliseconds(1);
constexpr unsigned telling_slow_opens = 3;
constexpr unsigned slow_source_width = 12;
constexpr unsigned greatest_load_width = 64;
/// A smaller chunk is decoded in about the time that it takes to start a thread.
constexpr std::uint64_t smallest_worth_a_thread = std::uint64_t{256} << 10;

/// Gives bytes that are nobody else's, so that what is cached keeps no larger buffer alive.
class CopyingBlob final : public Blob {
 public:
  explicit CopyingBlob(const Blob& blob) : blob_(blob) {}

  std::uint64_t size() const override { return blob_.size(); }
  std::string version() const override { return blob_.version(); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    blob_.read_into(offset, out);
  }

 private:
  const Blob& blob_;
};

Decoding decoding_of(const Node& node, const std::shared_ptr<const ChunkSource>& chunks,
                     bool are_keys, bool strict) {
  const Location location = node.chunk_location();
  if (!are_keys) return {cache_folder(location), chunks, "", strict};
  const bool is_local = dynamic_cast<const DirectoryStore*>(location.store.get()) != nullptr;
  return {cache_folder(location), is_local ? nullptr : location.store, node.document(), strict};
}

std::uint64_t bytes_of(const Dims& shape, const DataType& type) {
  return static_cast<std::uint64_t>(checked_product(shape, element_size(type))
                                        .value_or(std::numeric_limits<std::int64_t>::max()));
}

std::uint64_t bytes_of(const Block& block, const DataType& type) {
  std::uint64_t bytes = bytes_of(block.view.shape, type);
  if (!type.is_variable_length()) return bytes;
  all_rows(block.view, [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i)
      bytes += load_le<std::string_view>(row.from + i * row.from_stride).size();
    return true;
  });
  return bytes;
}

bool is_version(const Record& record, const BlobPtr& blob) {
  return blob ? record.size == blob->size() && record.version == blob->version() : !record.size;
}

}  // namespace

/// What all the chunks of one read, or one load ahead, share.
class CachedArray::Pass {
 public:
  const CachedArray& array;
  const Job& job;
  Admission admission;
  /// A Record that has not been checked since this tick is checked again.
  std::uint64_t since;
  /// Then nothing is delivered.
  bool is_ahead;
  ChunkCache& cache = array.cache_->chunks();

  void read(const Region& region, const Output& out) const;

  /// Runs `load` with a job for this thread alone: were it to help with other chunks meanwhile, it
  /// might wait for the item that it is loading. Returns the quirks that it met.
  std::vector<Quirk> run_load(FunctionRef<void(const Job&)> load) const {
    QuirkLog quirks(array.decoding_->strict, array.is_v3_);
    as_load([&] { load({Scheduler(), quirks, {}, job.has_latency, job.counters}); });
    return quirks.entries();
  }

  std::unique_lock<std::mutex> await_turn(Part& part) const {
    std::unique_lock lock(part.loading, std::try_to_lock);
    if (lock.owns_lock()) return lock;
    std::optional<Background::ForegroundWait> waiting;
    if (!is_ahead && array.unit_bytes_ >= smallest_worth_a_thread)
      waiting.emplace(array.cache_->background());
    lock.lock();
    return lock;
  }

  void as_load(FunctionRef<void()> load) const {
    std::optional<Background::ForegroundLoad> in_progress;
    if (!is_ahead) in_progress.emplace(array.cache_->background());
    load();
  }
};

/// The reading of one stored chunk. As a Blob it is the version that its Record stands for, which
/// is opened only if some of it is not in the cache.
class CachedArray::Visit final : public Blob {
 public:
  Visit(const Pass& pass, const ChunkPiece& piece) : pass_(pass), piece_(piece) {}

  /// Returns false if the chunk must be read without the cache.
  bool read_cached(const Output& out) {
    if (!find_record()) return false;
    pass_.job.quirks.merge(record_->quirks);
    try {
      read_part(codecs(), record_->size ? borrowed(*this) : nullptr, piece_, {}, out);
      return true;
    } catch (const Error& error) {
      const Errc code = error.code();
      // The next read is to see the chunk as it is then, perhaps mended.
      if (code == Errc::conflict || code == Errc::corrupt_data || code == Errc::io)
        pass_.cache.drop(*record_);
      if (code != Errc::conflict) throw at_key(error, record_->place);
      return false;
    }
  }

  std::uint64_t size() const override { return *record_->size; }
  std::string version() const override { return record_->version; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    opened().read_into(offset, out);
    pass_.job.counters->bytes_fetched.add(out.size());
  }

 private:
  const CodecChain& codecs() const {
    return record_->codecs != nullptr ? *record_->codecs : *pass_.array.metadata_.codecs;
  }

  /// The cache keeps whole chunks, whatever part of one is wanted now.
  FirstRead first() const {
    if (!pass_.job.has_latency) return {};
    return first_read(*pass_.array.metadata_.codecs, ChunkPiece::whole(piece_.shape));
  }

  /// A shard is read from again. Any other file stays open only so that its inode, which is part of
  /// its version, cannot pass to the file that replaces it.
  void offer_blob() const {
    const bool is_shard = codecs().sharding() != nullptr && !codecs().has_bytes_codecs();
    pass_.cache.set_blob(*record_, blob_,
                         is_shard || (pass_.array.cache_->revalidates && !pass_.job.has_latency));
  }

  const Blob& opened() const {
    const std::lock_guard lock(opening_);
    if (!blob_) blob_ = pass_.cache.blob_of(*record_);
    if (blob_) return *blob_;
    BlobPtr blob = pass_.array.open(piece_, first(), pass_.job.quirks).blob;
    if (!is_version(*record_, blob)) fail(Errc::conflict, "the chunk has been replaced");
    blob_ = std::move(blob);
    offer_blob();
    return *blob_;
  }

  bool find_record() {
    const CachedArray& array = pass_.array;
    for (;;) {
      record_ =
          pass_.cache.record(array.decoding_, piece_.index, pass_.admission, array.unit_bytes_);
      if (!record_) return false;
      if (record_->ready && record_->checked >= pass_.since) return true;
      const std::lock_guard lock(record_->loading);
      if (!record_->ready) fill_record();
      if (record_->checked >= pass_.since || revalidate()) return true;
      pass_.cache.drop(*record_);
    }
  }

  void fill_record() {
    record_->checked = ChunkCache::tick();
    StoredChunk stored;
    record_->quirks = pass_.run_load(
        [&](const Job& job) { stored = pass_.array.open(piece_, first(), job.quirks); });
    blob_ = std::move(stored.blob);
    if (blob_) record_->size = blob_->size();
    if (blob_) record_->version = blob_->version();
    record_->place = std::move(stored.place);
    record_->codecs = stored.codecs;
    offer_blob();
    record_->ready = true;
  }

  bool revalidate() {
    if (record_->size && record_->version.empty()) return false;
    const std::uint64_t now = ChunkCache::tick();
    BlobPtr blob;
    pass_.run_load([&](const Job& job) {
      blob = pass_.array.open(piece_, {FirstRead::Part::head, 1}, job.quirks).blob;
    });
    if (!is_version(*record_, blob)) return false;
    record_->checked = now;
    blob_ = std::move(blob);
    offer_blob();
    return true;
  }

  /// Has `load` fill the Part in and give its size, unless that has been done. Returns whether it
  /// had been.
  bool load_once(Part& part, bool is_read_ahead,
                 FunctionRef<std::uint64_t(const ChunkContext&, const Job&)> load) const {
    bool was_ready = part.ready;
    if (!was_ready) {
      const std::unique_lock lock = pass_.await_turn(part);
      was_ready = part.ready;
      if (!was_ready) {
        std::uint64_t bytes = 0;
        part.quirks = pass_.run_load([&](const Job& job) {
          bytes = load({&job.quirks, record_->place}, job);
        });
        pass_.cache.finish(part, bytes, is_read_ahead);
      }
    }
    pass_.job.quirks.merge(part.quirks);
    return was_ready;
  }

  /// As read_chunk.
  void read_part(const CodecChain& chain, const BlobPtr& blob, const ChunkPiece& piece,
                 const PartPath& path, const Output& out) const {
    if (!blob) return read_directly(chain, blob, piece, out);
    if (chain.permutation() && chain.sharding() != nullptr)
      return read_shard(chain, blob, piece, path, out);

    const DataType& type = chain.elements().type;
    const auto part =
        pass_.cache.part(*record_, path, pass_.admission, bytes_of(piece.shape, type));
    const bool is_hit =
        part && load_once(*part, pass_.is_ahead, [&](const ChunkContext& chunk, const Job& job) {
          const CopyingBlob copying(*blob);
          part->block = decode_chunk(chain, borrowed(copying), piece.shape, piece.cut, chunk, job);
          if (!part->block.owner) {
            part->block = Block::packed(owned(part->block.to_packed(element_size(type))),
                                        piece.shape, element_size(type));
          }
          return bytes_of(part->block, type);
        });
    if (pass_.is_ahead) return;
    is_hit ? pass_.cache.note_hit(*part) : pass_.job.counters->misses.add();
    if (!part) return pass_.as_load([&] { read_directly(chain, blob, piece, out); });
    deliver({part->block.view.select(piece.region), part->block.swap_width}, type, out);
  }

  void read_directly(const CodecChain& chain, const BlobPtr& blob, const ChunkPiece& piece,
                     const Output& out) const {
    if (!pass_.is_ahead)
      read_chunk(chain, blob, piece, out, {&pass_.job.quirks, record_->place}, pass_.job);
  }

  void read_shard(const CodecChain& chain, const BlobPtr& blob, const ChunkPiece& piece,
                  const PartPath& path, const Output& out) const {
    const Sharding& sharding = *chain.sharding();
    const ChunkPiece shard_piece = piece.permuted(*chain.permutation());
    const Output shard_out{out.view.permuted(*chain.permutation()), out.type, out.cast};
    auto shard = pass_.cache.part(*record_, path, pass_.admission,
                                  sharding.index_read(shard_piece.shape).length);
    if (!shard) shard = std::make_shared<Part>();
    load_once(*shard, false, [&](const ChunkContext& chunk, const Job& /*job*/) {
      const CopyingBlob copying(*blob);
      const BlobPtr unwrapped = unwrap_shard(chain, borrowed(copying), piece.shape, chunk);
      shard->index = sharding.read_index(*unwrapped, shard_piece.shape, chunk);
      if (chain.has_bytes_codecs()) shard->unwrapped = unwrapped;
      return shard->index->size_in_bytes() + (shard->unwrapped ? unwrapped->size() : 0);
    });

    const Dims counts = sharding.inner_counts(shard_piece.shape);
    const auto path_of = [&](const ChunkPiece& inner) {
      PartPath longer = path;
      longer.push_back(ravel(inner.index, counts));
      return longer;
    };
    for_each_inner_chunk(
        sharding, *shard->index, shard->unwrapped ? shard->unwrapped : blob, shard_piece,
        {&pass_.job.quirks, record_->place}, pass_.job,
        [&](const ChunkPiece& inner) { return !pass_.cache.has_part(*record_, path_of(inner)); },
        [&](const ChunkPiece& inner, const BlobPtr& bytes) {
          read_part(sharding.inner_codecs(), bytes, inner, path_of(inner),
                    shard_out.part_for(inner));
        });
  }

  const Pass& pass_;
  const ChunkPiece& piece_;
  std::shared_ptr<Record> record_;
  mutable std::mutex opening_;
  mutable BlobPtr blob_;
};

void CachedArray::Pass::read(const Region& region, const Output& out) const {
  const ChunkWalk walk(array.metadata_.grid, array.shape(), region);
  job.scheduler.parallel_for(walk.size(), [&](std::uint64_t position) {
    job.check_stop();
    const ChunkPiece piece = walk[position];
    const Output part = out.part_for(piece);
    if (Visit(*this, piece).read_cached(part) || is_ahead) return;
    as_load([&] {
      if (!read_stored_chunk(array.metadata_, *array.chunks_, piece, part, job)) return;
      const bool is_shard = array.metadata_.codecs->sharding() != nullptr;
      job.counters->misses.add(
          is_shard ? ChunkWalk(array.unit_grid_, piece.cut, piece.region).size() : 1);
    });
  });
}

CachedArray::CachedArray(std::shared_ptr<const ContextCache> cache, const Node& node,
                         ArrayMetadata metadata, std::shared_ptr<const ChunkSource> chunks,
                         bool are_keys, bool strict)
    : cache_(std::move(cache)),
      metadata_(std::move(metadata)),
      chunks_(std::move(chunks)),
      is_v3_(node.format() == Format::v3),
      decoding_(cache_->chunks().share(decoding_of(node, chunks_, are_keys, strict))),
      unit_grid_(read_chunk_grid(metadata_)),
      unit_bytes_(bytes_of(unit_grid_.largest_chunk(), metadata_.type()) +
                  2 * ChunkCache::item_bytes) {}

CachedArray::~CachedArray() { cache_->chunks().close_files(*decoding_); }

void CachedArray::read(const Region& region, const Output& out, const Job& job) const {
  Pass{*this, job, is_huge(region) ? Admission::free_space : Admission::evicting,
       cache_->revalidates ? ChunkCache::tick() : opened_at_, false}
      .read(region, out);
}

void CachedArray::load_ahead(const Region& region) const {
  QuirkLog quirks(decoding_->strict, is_v3_);
  const Job job{
      Scheduler(), quirks, {}, chunks_->concurrent_requests() != 0, cache_->counters.get()};
  Pass{*this, job, Admission::evicting, opened_at_, true}.read(
      region, {View::repeated(nullptr, region.count), metadata_.type()});
}

unsigned CachedArray::load_width() const {
  unsigned requests = chunks_->concurrent_requests();
  if (requests == 0 && slow_opens_in_a_row_ >= telling_slow_opens) requests = slow_source_width;
  return std::max(cache_->threads, std::min(requests, greatest_load_width));
}

StoredChunk CachedArray::open(const ChunkPiece& piece, const FirstRead& first,
                              QuirkLog& quirks) const {
  const auto start = std::chrono::steady_clock::now();
  StoredChunk stored = chunks_->open(piece.index, first, quirks);
  const bool is_slow = std::chrono::steady_clock::now() - start >= slow_open;
  slow_opens_in_a_row_ = is_slow ? std::min(slow_opens_in_a_row_ + 1, telling_slow_opens) : 0;
  return stored;
}

/// Chunks that cannot all stay, or that are mostly used up by this one read, are not worth what
/// they would push out.
bool CachedArray::is_huge(const Region& region) const {
  return ChunkWalk(unit_grid_, shape(), region).size() > cache_->capacity / unit_bytes_ ||
         bytes_of(region.count, metadata_.type()) > cache_->capacity / 2;
}

}  // namespace omnizarr
