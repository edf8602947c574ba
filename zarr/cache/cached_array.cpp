#include "zarr/cache/cached_array.hpp"

#include <chrono>

#include "core/copy.hpp"
#include "zarr/engine/fetch.hpp"
#include "zarr/engine/pipeline.hpp"

namespace omnizarr {
namespace {

using Admission = ChunkCache::Admission;
using Part = ChunkCache::Part;
using Record = ChunkCache::Record;

/// A source that takes this long to open a chunk, this many times in a row, has latency even if it
/// declares none. A network file system is an example.
constexpr auto slow_open = std::chrono::milliseconds(1);
constexpr unsigned telling_slow_opens = 3;
constexpr unsigned slow_source_width = 12;
constexpr unsigned greatest_load_width = 64;
/// A smaller chunk is decoded in about the time that it takes to start a thread.
constexpr std::uint64_t smallest_worth_a_thread = std::uint64_t{256} << 10;

/// Copies the bytes that are read from it, so that a cached part keeps no larger buffer alive.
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
  std::string folder = location.store->identity(location.prefix);
  if (!are_keys) return {std::move(folder), chunks, "", strict};
  return {std::move(folder), location.store, node.document(), strict};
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

std::uint64_t expected_bytes(const EncodedChunk& encoded) {
  const CodecChain& codecs = encoded.codecs;
  if (!has_separate_inner_chunks(codecs)) return bytes_of(encoded.shape, codecs.elements().type);
  return codecs.sharding()->index_read(codecs.serialized_shape(encoded.shape)).length;
}

bool suits_pipeline(const ArrayMetadata& array) {
  QuirkLog quirks(false, false);
  return Pipeline::can_read(array, Demands(), {Scheduler(), quirks, {}, true});
}

/// Gives `part` a shard's index or a decoded chunk, in memory of its own, and returns its size.
std::uint64_t decode_into(Part& part, const EncodedChunk& encoded, const ChunkContext& chunk,
                          const Job& job) {
  const CopyingBlob copying(*encoded.blob);
  const BlobPtr blob = borrowed(copying);
  const EncodedChunk copy{encoded.codecs, blob, encoded.shape, encoded.cut};
  if (has_separate_inner_chunks(copy.codecs)) {
    const OpenShard& shard = part.shard.emplace(open_shard(copy, chunk));
    return shard.index.size_in_bytes() + (shard.unwrapped ? shard.unwrapped->size() : 0);
  }
  const DataType& type = copy.codecs.elements().type;
  const std::size_t size = element_size(type);
  part.block = decode_chunk(copy, chunk, job);
  if (!part.block.owner)
    part.block = Block::packed(owned(part.block.to_packed(size)), copy.shape, size);
  return bytes_of(part.block, type);
}

}  // namespace

/// The cache as one read, or one step of read-ahead, uses it.
class CachedArray::Pass final : public ReadCache {
 public:
  /// A Record that was last checked before the tick `fresh_since` is checked again. `to_notify`
  /// is told when this pass is loading or waiting; it is null for the background's own passes.
  Pass(const CachedArray& cached, const Job& reading, Admission policy, std::uint64_t fresh_since,
       Background* to_notify)
      : array(cached), job(reading), admission(policy), since(fresh_since), background(to_notify) {}

  bool visit(const Dims& index, Visitor read) const override;
  std::unique_ptr<CacheEntry> enter(const Dims& index) const override;

  /// The next read must open a chunk that has failed again, since it may have been repaired by
  /// then.
  void note_failure(Record& record, const Error& error) const {
    const Errc code = error.code();
    if (code == Errc::conflict || code == Errc::corrupt_data || code == Errc::io)
      cache.drop(record);
  }

  /// Runs `load` with a job for this thread alone: were the thread to help with other chunks
  /// meanwhile, it might wait for the item that it is loading. Returns the quirks that were found.
  std::vector<Quirk> run_load(FunctionRef<void(const Job&)> load) const {
    QuirkLog quirks(array.decoding_->strict, array.is_v3_);
    const auto loading = background != nullptr ? background->note_loading(1) : nullptr;
    load({Scheduler(), quirks, {}, job.has_latency, job.counters});
    return quirks.entries();
  }

  const CachedArray& array;
  const Job& job;
  const Admission admission;
  const std::uint64_t since;
  Background* const background;
  ChunkCache& cache = array.cache_->chunks();
  Background::Activity busy{nullptr, {0}};
};

/// The version of a stored chunk that a Record describes. The store is asked for it only if the
/// Record is new or due for a check, or if some of its bytes are read.
class CachedArray::LazyChunk final : public Blob {
 public:
  LazyChunk(const Pass& pass, const Dims& index) : pass_(pass), index_(index) {}

  /// Finds or makes an up-to-date Record. Returns null if the cache has no room for one.
  Record* find_record() {
    const CachedArray& array = pass_.array;
    for (;;) {
      record_ = pass_.cache.record(array.decoding_, index_, pass_.admission, array.unit_bytes_);
      if (!record_ || (record_->ready && record_->checked >= pass_.since)) return record_.get();
      const std::lock_guard lock(record_->loading);
      if (!record_->ready) {
        record_->checked = ChunkCache::tick();
        record_->quirks = pass_.run_load([&](const Job& job) { open(first(), job.quirks); });
        record_->ready = true;
      }
      if (record_->checked >= pass_.since || revalidate()) return record_.get();
      pass_.cache.drop(*record_);
    }
  }

  std::uint64_t size() const override { return *record_->size; }
  std::string version() const override { return record_->version; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    std::unique_lock lock(opening_);
    if (!blob_) blob_ = pass_.cache.blob_of(*record_);
    if (!blob_ && !open(first(), pass_.job.quirks))
      fail(Errc::conflict, "the chunk has been replaced");
    lock.unlock();
    blob_->read_into(offset, out);
    pass_.job.counters->bytes_fetched.add(out.size());
  }

  bool start_read(std::uint64_t offset, std::uint64_t length, const std::stop_token& stop,
                  const ReadCallback& done) const override {
    std::unique_lock lock(opening_, std::try_to_lock);
    if (!lock.owns_lock() || !blob_) return false;
    const BlobPtr blob = blob_;  // Once `done` has been called, this object may be gone.
    lock.unlock();
    Counter& fetched = pass_.job.counters->bytes_fetched;
    return blob->start_read(offset, length, stop,
                            [&fetched, done](Bytes bytes, std::exception_ptr error) {
                              fetched.add(bytes.size());
                              done(std::move(bytes), std::move(error));
                            });
  }

 private:
  friend class Entry;

  /// The cache keeps whole chunks, whatever part of one is wanted now.
  FirstRead first() const {
    if (!pass_.job.has_latency) return {};
    const ArrayMetadata& array = pass_.array.metadata_;
    return first_read(*array.codecs, ChunkPiece::whole(array.grid.shape_of(index_)));
  }

  bool open(const FirstRead& first_range, QuirkLog& quirks) const {
    return adopt(pass_.array.open(index_, first_range, quirks));
  }

  /// Takes the opened chunk, and fills in a new Record. Returns false if the Record has another
  /// version.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): its members are moved.
  bool adopt(StoredChunk opened) const {
    const CachedArray& array = pass_.array;
    auto& [blob, place, own_codecs] = opened;
    const auto found_size = blob ? std::optional(blob->size()) : std::nullopt;
    std::string found_version = blob ? blob->version() : "";
    if (!record_->ready) {
      record_->size = found_size;
      record_->version = std::move(found_version);
      record_->place = std::move(place);
      record_->codecs = own_codecs;
    } else if (found_size != record_->size || found_version != record_->version) {
      return false;
    }
    // A shard stays open because it will be read from again. Any other file stays open only so that
    // its inode, which is part of its version, cannot pass to the file that replaces it.
    const CodecChain& codecs = own_codecs != nullptr ? *own_codecs : *array.metadata_.codecs;
    const bool is_shard = codecs.sharding() != nullptr && !codecs.has_bytes_codecs();
    blob_ = std::move(blob);
    pass_.cache.set_blob(*record_, blob_,
                         is_shard || (array.cache_->revalidates && !pass_.job.has_latency));
    return true;
  }

  bool revalidate() {
    if (record_->size && record_->version.empty()) return false;
    const std::uint64_t now = ChunkCache::tick();
    bool is_same = false;
    pass_.run_load([&](const Job& job) { is_same = open({FirstRead::Part::head, 1}, job.quirks); });
    if (is_same) record_->checked = now;
    return is_same;
  }

  const Pass& pass_;
  const Dims& index_;
  std::shared_ptr<Record> record_;
  mutable std::mutex opening_;
  mutable BlobPtr blob_;
};

/// The Parts of one Record.
class CachedArray::RecordParts final : public CachedParts {
 public:
  RecordParts(const Pass& pass, Record& record) : pass_(pass), record_(record) {}

  std::shared_ptr<const DecodedPart> get(const PartPath& path,
                                         const EncodedChunk& encoded) const override {
    auto [part, was_loaded] = load_once(path, encoded, false);
    if (part && !part->shard)
      was_loaded ? pass_.job.counters->misses.add() : pass_.cache.note_hit(*part);
    return std::move(part);
  }
  void preload(const PartPath& path, const EncodedChunk& encoded) const override {
    load_once(path, encoded, true);
  }
  bool reserve(const PartPath& path) const override {
    auto part = pass_.cache.part(record_, path, pass_.admission,
                                 pass_.array.unit_bytes_ - 2 * ChunkCache::item_bytes);
    if (!part || part->ready || !part->loading.try_lock()) return false;
    reservation_ = std::unique_lock(part->loading, std::adopt_lock);
    reserved_ = std::move(part);
    return true;
  }
  bool has(const PartPath& path) const override { return pass_.cache.has_part(record_, path); }

 private:
  /// Returns the Part, which is ready or null, and whether this call had to load it.
  std::pair<std::shared_ptr<Part>, bool> load_once(const PartPath& path,
                                                   const EncodedChunk& encoded,
                                                   bool is_read_ahead) const {
    auto part = pass_.cache.part(record_, path, pass_.admission, expected_bytes(encoded));
    if (!part) return {};
    std::unique_lock lock(part->loading, std::defer_lock);
    if (part == reserved_ && reservation_.owns_lock()) {
      lock.swap(reservation_);
    } else if (!part->ready && !lock.try_lock()) {
      // The other load may be a prefetch that needs this very thread to go on.
      if (is_read_ahead) return {};
      const bool lends_core =
          pass_.background != nullptr && pass_.array.unit_bytes_ >= smallest_worth_a_thread;
      const auto waiting = lends_core ? pass_.background->note_waiting() : nullptr;
      lock.lock();
    }
    const bool loads = !part->ready;
    if (loads) {
      std::uint64_t bytes = 0;
      part->quirks = pass_.run_load([&](const Job& job) {
        bytes = decode_into(*part, encoded, {&job.quirks, record_.place}, job);
      });
      pass_.cache.finish(*part, bytes, is_read_ahead);
    }
    pass_.job.quirks.merge(part->quirks);
    return {std::move(part), loads};
  }

  const Pass& pass_;
  Record& record_;
  mutable std::shared_ptr<Part> reserved_;
  mutable std::unique_lock<Claim> reservation_;
};

class CachedArray::Entry final : public CacheEntry {
 public:
  Entry(const Pass& pass, const Dims& index, std::shared_ptr<Record> record)
      : pass_(pass),
        record_(*record),
        stored_(pass, index),
        parts_(pass, record_),
        quirks_(pass.array.decoding_->strict, pass.array.is_v3_) {
    stored_.record_ = std::move(record);
  }

  State claim(std::function<void()> on_release) override {
    if (is_known()) return State::known;
    if (!record_.loading.lock_or_notify(std::move(on_release))) return State::busy;
    std::unique_lock lock(record_.loading, std::adopt_lock);
    if (is_known()) return State::known;
    claimed_at_ = ChunkCache::tick();
    lock.release();
    return State::claimed;
  }

  FirstRead first_read() const override {
    const bool only_checks = record_.ready && parts_.has({});
    return only_checks ? FirstRead{FirstRead::Part::head, 1} : stored_.first();
  }
  QuirkLog& quirks() override { return quirks_; }

  void release(const StoredChunk* opened) override {
    const std::lock_guard lock(record_.loading, std::adopt_lock);
    if (opened == nullptr) return;
    const bool lacks_version =
        record_.ready && record_.checked < pass_.since && record_.size && record_.version.empty();
    if (lacks_version || !stored_.adopt(*opened))
      fail(Errc::conflict, "the chunk has been replaced");
    if (!record_.ready) record_.quirks = quirks_.entries();
    record_.checked = claimed_at_;
    record_.ready = true;
  }

  StoredChunk chunk() const override {
    pass_.job.quirks.merge(record_.quirks);
    return {record_.size ? borrowed(stored_) : nullptr, record_.place, record_.codecs};
  }
  const CachedParts& parts() const override { return parts_; }
  void note_failure(const Error& error) override { pass_.note_failure(record_, error); }

 private:
  /// Whether the Record is up to date, and the chunk is absent, open or in the cache.
  bool is_known() {
    if (!record_.ready || record_.checked < pass_.since) return false;
    if (record_.size) stored_.blob_ = pass_.cache.blob_of(record_);
    return !record_.size || stored_.blob_ || parts_.has({});
  }

  const Pass& pass_;
  Record& record_;
  LazyChunk stored_;
  const RecordParts parts_;
  QuirkLog quirks_;
  std::uint64_t claimed_at_ = 0;
};

std::unique_ptr<CacheEntry> CachedArray::Pass::enter(const Dims& index) const {
  auto record = cache.record(array.decoding_, index, admission, array.unit_bytes_);
  return record ? std::make_unique<Entry>(*this, index, std::move(record)) : nullptr;
}

bool CachedArray::Pass::visit(const Dims& index, Visitor read) const {
  LazyChunk stored(*this, index);
  Record* const record = stored.find_record();
  if (record == nullptr) return false;
  job.quirks.merge(record->quirks);
  const RecordParts parts(*this, *record);
  try {
    read(record->size ? borrowed(stored) : nullptr, record->place, record->codecs, &parts);
    return true;
  } catch (const Error& error) {
    note_failure(*record, error);
    if (error.code() != Errc::conflict) throw;
    return false;
  }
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
                  2 * ChunkCache::item_bytes),
      can_start_loads_(are_keys && chunks_->concurrent_requests() != 0 &&
                       node.chunk_location().store->is_asynchronous() &&
                       suits_pipeline(metadata_)) {}

CachedArray::~CachedArray() { cache_->chunks().close_files(*decoding_); }

std::unique_ptr<const ReadCache> CachedArray::for_read(const Demands& demands,
                                                       const Job& job) const {
  // Chunks that cannot all stay, or that this one read mostly uses up, are not worth what they
  // would evict. Such a read mostly bypasses the cache, so its threads count as busy throughout.
  const std::uint64_t units = demands.most_chunks(unit_grid_, shape());
  const bool is_huge = units > cache_->capacity / unit_bytes_ ||
                       bytes_of(Dims{demands.elements()}, metadata_.type()) > cache_->capacity / 2;
  Background* const background = &cache_->background();
  auto pass =
      std::make_unique<Pass>(*this, job, is_huge ? Admission::free_space : Admission::evicting,
                             cache_->revalidates ? ChunkCache::tick() : opened_at_, background);
  if (is_huge)
    pass->busy = background->note_loading(std::min<std::uint64_t>(units, job.scheduler.width()));
  return pass;
}

void CachedArray::load_ahead(const Region& region) const {
  QuirkLog quirks(decoding_->strict, is_v3_);
  const Job job{
      Scheduler(), quirks, {}, chunks_->concurrent_requests() != 0, cache_->counters.get()};
  const Pass pass(*this, job, Admission::evicting, opened_at_, nullptr);
  run_plan(metadata_, *chunks_, {metadata_.grid, shape(), region, std::nullopt}, job, &pass);
}

struct CachedArray::Load {
  Load(const CachedArray& array, const Region& region, const std::function<void()>& wake)
      : quirks(array.decoding_->strict, array.is_v3_),
        job{Scheduler(), quirks, {}, true, array.cache_->counters.get()},
        pass(array, job, Admission::evicting, array.opened_at_, nullptr),
        demands(Demand{region}),
        pipeline({}, wake) {
    pipeline.add(array.metadata_, *array.chunks_, demands, job, &pass);
  }

  QuirkLog quirks;
  const Job job;
  const Pass pass;
  const Demands demands;
  Pipeline pipeline;
};

BackgroundTask::Advance CachedArray::start_load(const Region& region,
                                                const std::function<void()>& wake) const {
  return [load = std::make_shared<Load>(*this, region, wake)] { return load->pipeline.advance(); };
}

unsigned CachedArray::load_width() const {
  unsigned requests = chunks_->concurrent_requests();
  if (requests == 0 && slow_opens_in_a_row_ >= telling_slow_opens) requests = slow_source_width;
  return std::max(cache_->threads, std::min(requests, greatest_load_width));
}

StoredChunk CachedArray::open(const Dims& index, const FirstRead& first, QuirkLog& quirks) const {
  const auto start = std::chrono::steady_clock::now();
  StoredChunk stored = chunks_->open(index, first, quirks);
  const bool is_slow = std::chrono::steady_clock::now() - start >= slow_open;
  slow_opens_in_a_row_ = is_slow ? std::min(slow_opens_in_a_row_ + 1, telling_slow_opens) : 0;
  return stored;
}

}  // namespace omnizarr
