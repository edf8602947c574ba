#include "zarr/ops/common/tile_fetcher.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

#include "core/stop.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

/// What fetching one unit of a source takes.
struct UnitFetch {
  double fewest_chunks = 1;
  double most_chunks = 1;
  double most_bytes = 0;
};

/// Returns nothing if the source cannot be fetched ahead, or if whole chunks are more than a read
/// would fetch.
std::optional<UnitFetch> unit_fetch_of(const TileFetcher::Source& source, const Dims& unit) {
  // The response to an open holds all of a value of this size, so its blob never goes stale.
  constexpr double largest_chunk_bytes = 16 << 20;
  constexpr double request_bytes = 8 << 10;
  const ArrayMetadata& array = source.array.metadata;
  const KeyedChunks* const chunks = source.array.keyed;
  if (chunks == nullptr || !chunks->location().store->is_asynchronous() ||
      !array.grid.is_regular() || array.type().is_variable_length()) {
    return std::nullopt;
  }
  const Dims chunk = array.grid.largest_chunk();
  const double chunk_bytes = volume(chunk) * static_cast<double>(array.type().size());
  if (chunk_bytes > largest_chunk_bytes) return std::nullopt;
  const bool is_read_whole =
      array.codecs->sharding() == nullptr && array.codecs->has_bytes_codecs();
  UnitFetch fetch;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    const std::int64_t length = std::min(unit[axis], array.shape[axis]);
    const bool is_aligned = source.shift[axis] % chunk[axis] == 0 &&
                            (length % chunk[axis] == 0 || length == array.shape[axis]);
    if (!is_aligned && !is_read_whole) return std::nullopt;
    const auto count = static_cast<double>(divide_up(length, chunk[axis]));
    fetch.fewest_chunks *= count;
    fetch.most_chunks *= is_aligned ? count : count + 1;
  }
  fetch.most_bytes = fetch.most_chunks * (chunk_bytes + request_bytes);
  return fetch;
}

}  // namespace

/// The chunks of one source. Those that are not held are opened as usual.
class TileFetcher::HeldChunks final : public ChunkSource {
 public:
  explicit HeldChunks(const Source& of) : source(of), chunks_(*of.array.chunks) {}

  StoredChunk open(const Dims& index, const FirstRead& first, QuirkLog& quirks) const override {
    std::unique_lock lock(mutex_);
    const auto found = entries_.find(to_shape(index));
    if (const std::shared_ptr<Entry> entry = found != entries_.end() ? found->second : nullptr) {
      while (!entry->is_answered) wait_without_widening([&] { answered_.wait(lock); });
      if (entry->chunk) return *entry->chunk;
      if (entry->error) std::rethrow_exception(std::exchange(entry->error, nullptr));
    }
    lock.unlock();
    return chunks_.open(index, first, quirks);
  }
  void list(Visitor visit, QuirkLog& quirks) const override { chunks_.list(visit, quirks); }
  unsigned concurrent_requests() const override { return chunks_.concurrent_requests(); }

  /// Requests the chunks of `tile` that are not held yet. Each stays until its last release().
  void hold(const Region& tile, const std::stop_token& stop) {
    for_each_index(tile, [&](const Dims& index) {
      std::unique_lock lock(mutex_);
      const auto fresh = std::make_shared<Entry>();
      const auto [place, is_new] = entries_.try_emplace(to_shape(index), fresh);
      ++place->second->holders;
      if (!is_new) return;
      ++requests_;
      lock.unlock();
      try {
        const auto done = [this, fresh](StoredChunk chunk, std::exception_ptr error) {
          const bool has_failed = error != nullptr;
          answer(*fresh, has_failed ? std::nullopt : std::optional(std::move(chunk)),
                 std::move(error));
        };
        if (!chunks_.start_open(index, {}, source.quirks, stop, done))
          answer(*fresh, std::nullopt, nullptr);
      } catch (...) {
        answer(*fresh, std::nullopt, std::current_exception());
      }
    });
  }

  void release(const Region& tile) {
    for_each_index(tile, [&](const Dims& index) {
      const std::lock_guard lock(mutex_);
      const auto found = entries_.find(to_shape(index));
      if (found != entries_.end() && --found->second->holders == 0) entries_.erase(found);
    });
  }

  /// Waits for the requests in flight, and releases everything.
  void clear() {
    std::unique_lock lock(mutex_);
    answered_.wait(lock, [this] { return requests_ == 0; });
    entries_.clear();
  }

  std::size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

  const Source source;

 private:
  struct Entry {
    unsigned holders = 0;
    bool is_answered = false;
    std::optional<StoredChunk> chunk;
    /// The first reader takes it, and any other asks the store again.
    std::exception_ptr error;
  };

  void for_each_index(Region tile, FunctionRef<void(const Dims&)> visit) const {
    for (std::size_t axis = 0; axis < tile.start.size(); ++axis)
      tile.start[axis] += source.shift[axis];
    const ChunkWalk walk(source.array.metadata.grid, source.array.metadata.shape, tile);
    for (std::uint64_t position = 0; position < walk.size(); ++position)
      visit(walk[position].index);
  }

  void answer(Entry& entry, std::optional<StoredChunk> chunk, std::exception_ptr error) {
    // This object may be gone as soon as the mutex is free, so it is notified before that.
    const std::lock_guard lock(mutex_);
    entry.chunk = std::move(chunk);
    entry.error = std::move(error);
    entry.is_answered = true;
    --requests_;
    answered_.notify_all();
  }

  const ChunkSource& chunks_;
  mutable std::mutex mutex_;
  mutable std::condition_variable answered_;
  std::map<Shape, std::shared_ptr<Entry>> entries_;
  std::uint64_t requests_ = 0;
};

/// One pass over the tiles. Any thread may call any member.
class TileFetcher::Run {
 public:
  Run(const TileFetcher& fetcher, const Tiles& tiles, const StopState& caller)
      : fetcher_(fetcher),
        tiles_(tiles),
        on_stop_(caller.is_cleanup ? std::stop_token() : caller.token,
                 [this] { stop_.request_stop(); }) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() {
    stop_.request_stop();
    for (const auto& held : fetcher_.held_) held->clear();
  }

  /// Requests the units up to `unit`, and as many further ones as there is room for.
  void enter(std::uint64_t unit) {
    const std::lock_guard lock(mutex_);
    while (next_ < tiles_.unit_count() && (next_ <= unit || has_room())) {
      require_no_stop(stop_.get_token());
      ++units_;
      tiles_.for_each_tile(next_++, [&](const Region& tile) {
        for (const auto& held : fetcher_.held_) held->hold(tile, stop_.get_token());
      });
    }
  }

  void leave(std::uint64_t unit) {
    tiles_.for_each_tile(unit, [&](const Region& tile) {
      for (const auto& held : fetcher_.held_) held->release(tile);
    });
    const std::lock_guard lock(mutex_);
    --units_;
  }

 private:
  bool has_room() const {
    std::uint64_t chunks = 0;
    for (const auto& held : fetcher_.held_) chunks += held->size();
    return units_ < fetcher_.most_units_ && chunks < fetcher_.ample_chunks_;
  }

  const TileFetcher& fetcher_;
  const Tiles& tiles_;
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> on_stop_;
  std::mutex mutex_;
  std::uint64_t next_ = 0;
  std::uint64_t units_ = 0;
};

TileFetcher::TileFetcher(const std::vector<Source>& sources, const Dims& unit,
                         const Scheduler& scheduler, unsigned workers, double spare_bytes)
    : scheduler_(scheduler), workers_(workers) {
  const unsigned threads = scheduler.threads();
  if (!scheduler.may_use_own_threads() || scheduler.width() == threads) return;
  std::vector<std::shared_ptr<HeldChunks>> held;
  UnitFetch total{0, 0, 0};
  for (const Source& source : sources) {
    if (source.array.chunks->concurrent_requests() == 0) continue;
    const std::optional<UnitFetch> fetch = unit_fetch_of(source, unit);
    if (!fetch) return;
    total.fewest_chunks += fetch->fewest_chunks;
    total.most_chunks += fetch->most_chunks;
    total.most_bytes += fetch->most_bytes;
    held.push_back(std::make_shared<HeldChunks>(source));
  }
  if (held.empty()) return;
  const unsigned computing = std::min(workers, threads);
  const double units = spare_bytes / total.most_bytes;
  // The units beyond those of the workers must keep as many requests in flight as the plan would.
  if (units < 2.0 * computing || (units - computing) * total.fewest_chunks < scheduler.width())
    return;

  most_units_ = static_cast<std::uint64_t>(units);
  ample_chunks_ =
      static_cast<std::uint64_t>(computing * total.most_chunks + 2.0 * scheduler.width());
  scheduler_ = scheduler.narrowed(threads);
  workers_ = computing;
  held_ = std::move(held);
  states_.reserve(held_.size());
  for (const auto& chunks : held_) {
    const ArrayState& array = chunks->source.array;
    states_.push_back({array.node, array.metadata, chunks, nullptr});
  }
}

TileFetcher::~TileFetcher() = default;

const ArrayState& TileFetcher::in_place_of(const ArrayState& array) const {
  for (std::size_t i = 0; i < held_.size(); ++i) {
    if (&held_[i]->source.array == &array) return states_[i];
  }
  return array;
}

void TileFetcher::run(const Tiles& tiles, const Scheduler& scheduler,
                      FunctionRef<void(NextUnit)> work) const {
  if (held_.empty()) return run_workers(scheduler, workers_, tiles.unit_count(), work);
  Run pass(*this, tiles, current_stop());
  run_workers(scheduler, workers_, tiles.unit_count(), [&](NextUnit next) {
    std::optional<std::uint64_t> unit;
    work([&] {
      if (unit) pass.leave(*unit);
      unit = next();
      if (unit) pass.enter(*unit);
      return unit;
    });
  });
}

}  // namespace omnizarr
