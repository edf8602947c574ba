#include "zarr/engine/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "core/blocking_tasks.hpp"
#include "core/exit_guard.hpp"
#include "core/os/per_process.hpp"
#include "core/stop.hpp"
#include "zarr/engine/fetch.hpp"
#include "zarr/engine/held_blob.hpp"
#include "zarr/engine/read_cache.hpp"

namespace omnizarr {
namespace {

std::int64_t read_chunk_bytes(const ArrayMetadata& array) {
  return checked_product(array.read_chunk_shape(), element_size(array.type()))
      .value_or(std::numeric_limits<std::int64_t>::max());
}

/// The bytes of the chunks that all asynchronous reads of the process have under way.
std::atomic<std::int64_t>& asynchronous_bytes() {
  // Never destroyed, because a read may end during exit().
  static const auto* const bytes = new PerProcess<std::atomic<std::int64_t>>;
  return bytes->get();
}

/// The read of one array.
struct PipedRead {
  PipedRead(const ArrayMetadata& metadata, const ChunkSource& source, const Demands& demands,
            const Job& given, const ReadCache* read_cache)
      : array(metadata),
        chunks(source),
        wide_job(given),
        job(given),
        cache(read_cache),
        plan(only_plan(metadata.grid, metadata.shape, demands)),
        window(static_cast<std::size_t>(
            std::clamp<std::int64_t>(most_bytes_in_flight / read_chunk_bytes(metadata), 1,
                                     std::max(source.concurrent_requests(), 1U)))) {
    job.scheduler = given.scheduler.narrowed(given.scheduler.threads());
  }

  const ArrayMetadata& array;
  const ChunkSource& chunks;
  const Job& wide_job;
  Job job;
  const ReadCache* const cache;
  const ReadPlan plan;
  std::size_t window;
  /// What each step adds to asynchronous_bytes().
  std::int64_t shared_bytes = 0;
  /// The position of the first chunk that has not begun.
  std::uint64_t next = 0;
  /// Whether the rest is left to a widened loop, because the store can only open by waiting.
  bool is_declined = false;
};

/// The work on one stored chunk or shard.
struct ChunkVisit {
  ChunkVisit(PipedRead& of, std::uint64_t position)
      : read(of), wanted(of.array, of.plan, position, of.job, of.cache != nullptr) {}

  const CachedParts* cached() const { return entry ? &entry->parts() : nullptr; }
  /// A cache counts for itself.
  Counter* fetched() const {
    return entry || read.job.counters == nullptr ? nullptr : &read.job.counters->bytes_fetched;
  }

  PipedRead& read;
  PlannedChunk wanted;
  std::unique_ptr<CacheEntry> entry;
  StoredChunk stored;
  unsigned attempts = 1;
  // The pipeline's mutex guards these two.
  std::size_t steps = 0;
  std::exception_ptr error;
};

}  // namespace

class Pipeline::Impl : public std::enable_shared_from_this<Impl> {
 public:
  explicit Impl(std::function<void()> wake) : waits_(!wake), wake_(std::move(wake)) {}

  void watch(const std::stop_token& stop) {
    callers_stop_ = stop;
    on_stop_.emplace(stop, [this] { stop_.request_stop(); });
    on_own_stop_.emplace(stop_.get_token(), [this] { signal(Lock(mutex_)); });
  }

  void add(const ArrayMetadata& array, const ChunkSource& chunks, const Demands& demands,
           const Job& job, const ReadCache* cache) {
    PipedRead& read = reads_.emplace_back(array, chunks, demands, job, cache);
    read.job.stop = stop_.get_token();
    if (waits_) read.window = job.scheduler.width();
    // The cache limits the memory of prefetches.
    if (!waits_ && demands[0].out) read.shared_bytes = read_chunk_bytes(array);
    if (read.job.scheduler.threads() > workers_.threads()) workers_ = read.job.scheduler;
  }

  bool advance() {
    // The thread that requested the stop may not have reached the callback yet.
    if (callers_stop_.stop_requested()) stop_.request_stop();
    try {
      const StopScope stop(StopState{stop_.get_token()});
      while (true) {
        admit();
        const unsigned count = count_workers();
        if (count == 0) break;
        workers_.parallel_for(count, [this](std::uint64_t) { work(); });
      }
    } catch (...) {
      fail_all(std::current_exception());
    }
    Lock lock(mutex_);
    const bool is_stopped = stop_.stop_requested();
    if (is_stopped ? requests_ != 0 : !steps_.empty()) return false;
    is_closed_ = true;
    lock.unlock();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (is_stopped) require_no_stop(stop_.get_token());
    read_declined();
    return true;
  }

  void await_signal() {
    Lock lock(mutex_);
    signalled_.wait(lock, [this] { return std::exchange(is_signalled_, false); });
  }

  /// A callback that has returned may own this object for a moment longer, so all that refers to
  /// the caller's objects is released here.
  void close() {
    on_stop_.reset();
    on_own_stop_.reset();
    Lock lock(mutex_);
    is_closed_ = true;
    share_bytes(-shared_bytes_);
    const std::function<void()> wake = std::exchange(wake_, nullptr);
    lock.unlock();
    steps_.clear();
    reads_.clear();
    workers_ = {};
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Step;
  /// Returns true if the step goes on. Another thread may then be running it already.
  using Action = bool (Impl::*)(Step&);

  struct Step {
    std::shared_ptr<ChunkVisit> visit;
    Action action;
    LaterRead read{};
    /// Its share of the window.
    std::size_t slots = 1;
    /// The answers, one for each range, and how many are still to come.
    std::vector<Bytes> bytes{};
    std::size_t missing = 0;
    std::exception_ptr error{};
  };

  // Scheduling. A step is in `waiting_`, in `ready_`, with a store, or running.

  /// Begins steps while the window has room. Shards that are open go ahead of further chunks.
  void admit() {
    Lock lock(mutex_);
    if (std::exchange(is_admitting_, true)) return;
    while (!stop_.stop_requested()) {
      while (current_ < reads_.size() && (reads_[current_].is_declined ||
                                          reads_[current_].next == reads_[current_].plan.size())) {
        ++current_;
      }
      if (!waiting_.empty()) {
        Step& step = *waiting_.front();
        if (!has_room_for(step.visit->read)) break;
        waiting_.pop_front();
        slots_ += step.slots;
        share_bytes(step.visit->read.shared_bytes);
        lock.unlock();
        run(step);
      } else {
        if (current_ == reads_.size() || !has_room_for(reads_[current_])) break;
        PipedRead& read = reads_[current_];
        lock.unlock();
        run(begin_chunk(read));
      }
      lock.lock();
    }
    is_admitting_ = false;
  }

  /// The caller of this function and of the next holds the mutex.
  bool has_room_for(const PipedRead& read) const {
    if (slots_ >= read.window) return false;
    return slots_ == 0 || read.shared_bytes == 0 ||
           asynchronous_bytes() + read.shared_bytes <= most_bytes_in_flight;
  }

  void share_bytes(std::int64_t bytes) {
    if (bytes == 0) return;
    shared_bytes_ += bytes;
    asynchronous_bytes() += bytes;
  }

  Step& begin_chunk(PipedRead& read) {
    auto visit = std::make_shared<ChunkVisit>(read, read.next++);
    const Lock lock(mutex_);
    ++slots_;
    share_bytes(read.shared_bytes);
    return add_step({std::move(visit), waits_ ? &Impl::open_or_decline : &Impl::open});
  }

  /// The caller holds the mutex.
  Step& add_step(Step step) {
    auto owned_step = std::make_unique<Step>(std::move(step));
    Step& added = *owned_step;
    steps_.emplace(&added, std::move(owned_step));
    ++added.visit->steps;
    return added;
  }

  unsigned count_workers() {
    const Lock lock(mutex_);
    const std::size_t steps = stop_.stop_requested() ? 0 : ready_.size();
    working_ = static_cast<unsigned>(std::min<std::size_t>(steps, workers_.threads()));
    return working_;
  }

  /// Runs steps until there are none, or until there are enough for more threads.
  void work() {
    Lock lock(mutex_);
    while (!ready_.empty() && !stop_.stop_requested()) {
      Step& step = *ready_.front();
      ready_.pop_front();
      lock.unlock();
      run(step);
      admit();
      lock.lock();
      if (ready_.size() > 1 && working_ < workers_.threads()) break;
    }
    --working_;
  }

  void run(Step& step) {
    // The chunk must outlive an action that has handed its step to another thread.
    const std::shared_ptr<ChunkVisit> visit = step.visit;
    std::exception_ptr error = std::exchange(step.error, nullptr);
    try {
      if (!error && !has_failed(*visit) && (this->*step.action)(step)) return;
    } catch (...) {
      error = std::current_exception();
    }
    Lock lock(mutex_);
    if (!visit->error) visit->error = std::move(error);
    const bool is_last = --visit->steps == 0;
    slots_ -= step.slots;
    share_bytes(-visit->read.shared_bytes);
    auto ended = steps_.extract(&step);
    lock.unlock();
    ended = {};
    try {
      if (is_last) conclude(visit);
    } catch (...) {
      fail_all(std::current_exception());
    }
  }

  bool has_failed(const ChunkVisit& visit) {
    const Lock lock(mutex_);
    return visit.error != nullptr;
  }

  void conclude(const std::shared_ptr<ChunkVisit>& visit) {
    constexpr unsigned most_attempts = 8;
    try {
      if (visit->error) std::rethrow_exception(std::exchange(visit->error, nullptr));
      visit->wanted.finish();
    } catch (const Error& thrown) {
      const Error error = at_key(thrown, visit->stored.place);
      if (visit->entry) visit->entry->note_failure(error);
      if (error.code() == Errc::conflict && visit->attempts++ < most_attempts) {
        visit->stored = {};
        visit->entry.reset();
        const Lock lock(mutex_);
        waiting_.push_front(&add_step({visit, &Impl::open}));
      } else if (!visit->wanted.absorb(error)) {
        throw Error(error);
      }
    }
  }

  void fail_all(const std::exception_ptr& error) {
    if (const Lock lock(mutex_); !failure_) failure_ = error;
    stop_.request_stop();
  }

  void make_ready(Step* step, Lock lock) {
    if (is_closed_) return;
    ready_.push_back(step);
    signal(std::move(lock));
  }

  void signal(Lock lock) {
    is_signalled_ = true;
    signalled_.notify_one();
    const std::function<void()> wake = wake_;
    lock.unlock();
    if (wake) wake();
  }

  void expect_answers(Step& step, Action then, std::size_t count) {
    Lock lock(mutex_);
    step.action = then;
    step.missing = count;
    requests_ += count;
    if (count == 0) make_ready(&step, std::move(lock));
  }

  void take_answer(Step& step, std::exception_ptr error) {
    Lock lock(mutex_);
    --requests_;
    if (!step.error) step.error = std::move(error);
    if (--step.missing == 0) make_ready(&step, std::move(lock));
  }

  /// The callback of a request holds this, so that exit() waits until the store has let go of the
  /// request, even if its operation has been cancelled.
  std::shared_ptr<const ExitGuard> guard_request() {
    if (!ends_at_exit_) return nullptr;
    auto guard = std::make_shared<const ExitGuard>(stop_, std::thread::id());
    if (!guard->is_admitted()) stop_.request_stop();
    return guard;
  }

  /// Stands in for a request that the store cannot start without waiting.
  template <class Call, class Callback>
  void call_on_thread(Call call, Callback done) {
    submit_blocking(Blocking::store_call, [self = shared_from_this(), call, done] {
      decltype(call()) result{};
      std::exception_ptr error;
      try {
        const StopScope stop(StopState{self->stop_.get_token()});
        require_no_stop(self->stop_.get_token());
        result = call();
      } catch (...) {
        error = std::current_exception();
      }
      done(std::move(result), std::move(error));
    });
  }

  void read_declined() {
    std::vector<const PipedRead*> declined;
    Scheduler widest;
    for (const PipedRead& read : reads_) {
      if (!read.is_declined) continue;
      declined.push_back(&read);
      if (read.wide_job.scheduler.width() > widest.width()) widest = read.wide_job.scheduler;
    }
    widest.parallel_for(declined.size(), [&](std::uint64_t i) {
      const PipedRead& read = *declined[i];
      run_plan(read.array, read.chunks, read.plan, read.wide_job, read.cache, read.next);
    });
  }

  // The actions of a step, in their order.

  bool open_or_decline(Step& step) { return start_opening(step, true); }
  bool open(Step& step) { return start_opening(step, false); }

  bool start_opening(Step& step, bool may_decline) {
    ChunkVisit& visit = *step.visit;
    PipedRead& read = visit.read;
    if (!visit.wanted.is_needed()) return false;
    // A chunk that keeps changing is read without the cache.
    if (read.cache != nullptr && !visit.entry && visit.attempts <= 2)
      visit.entry = read.cache->enter(visit.wanted.index());
    CacheEntry* const entry = visit.entry.get();
    if (entry == nullptr && visit.wanted.is_prefetch()) return false;
    const std::shared_ptr<const ExitGuard> guard = guard_request();
    if (entry != nullptr) {
      step.action = &Impl::open;
      const CacheEntry::State state = entry->claim([self = shared_from_this(), woken = &step] {
        self->make_ready(woken, Lock(self->mutex_));
      });
      if (state == CacheEntry::State::known) expect_answers(step, &Impl::fetch_first, 0);
      if (state != CacheEntry::State::claimed) return true;
    }
    const auto done = [self = shared_from_this(), &step, entry, guard](StoredChunk stored,
                                                                       std::exception_ptr error) {
      try {
        if (entry != nullptr) {
          entry->release(error ? nullptr : &stored);
          stored = {};
        } else {
          step.visit->stored = std::move(stored);
        }
      } catch (...) {
        stored = {};
        error = std::current_exception();
      }
      self->take_answer(step, std::move(error));
    };
    expect_answers(step, &Impl::fetch_first, 1);
    try {
      const FirstRead first = entry != nullptr ? entry->first_read() : visit.wanted.first_read();
      QuirkLog& quirks = entry != nullptr ? entry->quirks() : read.job.quirks;
      const Dims& index = visit.wanted.index();
      if (read.chunks.start_open(index, first, quirks, read.job.stop, done)) return true;
      if (!may_decline) {
        call_on_thread(
            [&read, &index, first, &quirks] { return read.chunks.open(index, first, quirks); },
            done);
        return true;
      }
    } catch (...) {
      done({}, std::current_exception());
      return true;
    }
    if (entry != nullptr) entry->release(nullptr);
    // Only the thread that admits gets here, with the last chunk that has begun.
    const Lock lock(mutex_);
    --requests_;
    --read.next;
    read.is_declined = true;
    return false;
  }

  bool fetch_first(Step& step) {
    ChunkVisit& visit = *step.visit;
    if (visit.entry) visit.stored = visit.entry->chunk();
    step.read.ranges = visit.wanted.first_ranges(visit.stored, visit.cached());
    return fetch(step, &Impl::read_first);
  }

  bool read_first(Step& step) {
    ChunkVisit& visit = *step.visit;
    const StoredChunk& stored = visit.stored;
    std::optional<HeldBlob> held;
    if (stored.blob) held.emplace(*stored.blob, step.read.ranges, step.bytes, visit.fetched());
    std::vector<LaterRead> later;
    visit.wanted.start(held ? borrowed(*held) : nullptr, stored.place, stored.codecs,
                       visit.cached(), &later);
    const Lock lock(mutex_);
    for (LaterRead& read : later) {
      const std::size_t slots = std::max<std::size_t>(read.ranges.size(), 1);
      waiting_.push_back(&add_step({step.visit, &Impl::fetch_later, std::move(read), slots}));
    }
    return false;
  }

  bool fetch_later(Step& step) { return fetch(step, &Impl::read_later); }

  bool read_later(Step& step) {
    const ChunkVisit& visit = *step.visit;
    const HeldBlob held(*visit.stored.blob, step.read.ranges, step.bytes, visit.fetched());
    step.read.use(borrowed(held));
    return false;
  }

  bool fetch(Step& step, Action then) {
    const std::size_t count = step.read.ranges.size();
    // After a conflict, another thread may drop the blob before its start_read() has returned.
    const BlobPtr owner = step.visit->stored.blob;
    const Blob* const blob = owner.get();
    const std::shared_ptr<const ExitGuard> guard = guard_request();
    step.bytes.resize(count);
    expect_answers(step, then, count);
    for (std::size_t i = 0; i < count; ++i) {
      const ByteRange range = step.read.ranges[i];
      const auto done = [self = shared_from_this(), &step, i, guard](Bytes bytes,
                                                                     std::exception_ptr error) {
        if (Counter* const fetched = step.visit->fetched()) fetched->add(bytes.size());
        step.bytes[i] = std::move(bytes);
        self->take_answer(step, std::move(error));
      };
      try {
        if (!blob->start_read(range.offset, range.length, stop_.get_token(), done))
          call_on_thread([blob, range] { return blob->read(range.offset, range.length); }, done);
      } catch (...) {
        done({}, std::current_exception());
      }
    }
    return true;
  }

  const bool waits_;
  const bool ends_at_exit_ = !waits_ && !is_exiting();
  std::deque<PipedRead> reads_;
  Scheduler workers_;
  /// A failure ends the other requests, as the caller's stop does.
  std::stop_source stop_;
  std::stop_token callers_stop_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  std::optional<std::stop_callback<std::function<void()>>> on_own_stop_;

  std::mutex mutex_;
  std::function<void()> wake_;
  std::condition_variable signalled_;
  bool is_signalled_ = false;
  std::map<const Step*, std::unique_ptr<Step>> steps_;
  std::deque<Step*> waiting_;
  std::deque<Step*> ready_;
  std::size_t current_ = 0;  ///< The first of `reads_` that may have chunks left to begin.
  std::size_t slots_ = 0;
  std::int64_t shared_bytes_ = 0;  ///< This pipeline's part of asynchronous_bytes().
  std::size_t requests_ = 0;       ///< The callbacks that stores have yet to call.
  unsigned working_ = 0;
  bool is_admitting_ = false;
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

bool Pipeline::can_read(const ArrayMetadata& array, const Demands& demands, const Job& job) {
  if (!job.has_latency) return false;
  const Sharding* const sharding = array.codecs->sharding();
  return (sharding == nullptr || sharding->inner_codecs().sharding() == nullptr) &&
         read_chunk_bytes(array) <= most_bytes_in_flight / 4 && has_only_plan(demands);
}

bool Pipeline::is_worth_waiting_for(const ChunkSource& chunks, const Job& job) {
  return job.has_latency && chunks.may_start_open() && job.scheduler.may_use_own_threads() &&
         !Scheduler::is_in_loop();
}

Pipeline::Pipeline(const std::stop_token& stop, std::function<void()> wake)
    : impl_(std::make_shared<Impl>(std::move(wake))) {
  const StopScope scope(stop);
  const StopState state = current_stop();
  impl_->watch(state.is_cleanup ? std::stop_token() : state.token);
}

Pipeline::~Pipeline() { impl_->close(); }

void Pipeline::add(const ArrayMetadata& array, const ChunkSource& chunks, const Demands& demands,
                   const Job& job, const ReadCache* cache) {
  impl_->add(array, chunks, demands, job, cache);
}

bool Pipeline::advance() { return impl_->advance(); }

void Pipeline::run() {
  while (!impl_->advance()) impl_->await_signal();
}

}  // namespace omnizarr
