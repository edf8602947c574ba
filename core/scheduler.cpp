#include "core/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/os/limits.hpp"
#include "core/spin.hpp"
#include "core/stop.hpp"
#include "core/stripes.hpp"
#include "core/thread_pool.hpp"
#include "core/widening.hpp"

namespace omnizarr {
namespace {

/// The width to which a loop of a few threads may widen itself. More gain little on any disk.
constexpr unsigned usual_most_width = 64;
/// A thread calls at most so many helpers, each of which calls more if there is still work for
/// them. So no thread wakes dozens of others, and a short loop wakes only a few.
constexpr unsigned helpers_per_call = 4;

/// One parallel_for. Its items are split into lanes, and each thread starts in another:
/// neighbouring chunks share pages and folders, so threads that work far apart do not contend for
/// them. A thread whose lane is empty goes on with the next.
struct Loop {
  struct alignas(cache_line) Lane {
    std::atomic<std::uint64_t> next;
    std::uint64_t end;
  };

  Loop(std::uint64_t count, const Scheduler& scheduler, FunctionRef<void(std::uint64_t)> each,
       int level)
      : body(each),
        depth(level),
        width(static_cast<unsigned>(std::min<std::uint64_t>(count, scheduler.width()))),
        most_width(static_cast<unsigned>(std::min<std::uint64_t>(count, scheduler.most_width()))),
        lanes(lanes_for(count)) {
    const std::size_t lane_count = lanes.size();
    std::uint64_t start = 0;
    for (std::size_t i = 0; i < lane_count; ++i) {
      lanes[i].next.store(start, std::memory_order_relaxed);
      start += count / lane_count + (i < count % lane_count ? 1 : 0);
      lanes[i].end = start;
    }
  }

  /// A loop of few items has one lane, so they start in order. The first chunks of a window cost
  /// most, as they are decoded to their end, and the threads finish closer together if those start
  /// first. A long loop has spare lanes for the threads that join if it widens.
  std::size_t lanes_for(std::uint64_t count) const {
    if (count <= std::uint64_t{4} * width) return 1;
    return width * std::clamp<std::uint64_t>(count / width / 16, 1, most_width / width);
  }

  /// The first threads start evenly spaced, and later ones between them.
  std::size_t first_lane_of(std::size_t thread) const {
    return thread % width * (lanes.size() / width) + thread / width;
  }

  bool has_items() const {
    return !failed && std::any_of(lanes.begin(), lanes.end(),
                                  [](const Lane& lane) { return lane.next < lane.end; });
  }

  /// Runs items until none is left, or until `goes_on` returns false after one.
  template <class GoesOn>
  void run(std::size_t thread, const GoesOn& goes_on) noexcept {
    try {
      for (std::size_t i = 0, first = first_lane_of(thread); i < lanes.size(); ++i) {
        Lane& lane = lanes[(first + i) % lanes.size()];
        for (std::uint64_t item = 0; !failed && (item = lane.next++) < lane.end;) {
          body(item);
          if (!goes_on()) return;
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  const FunctionRef<void(std::uint64_t)> body;
  const StopState stop = current_stop();
  const int depth;
  const unsigned width;
  const unsigned most_width;
  std::vector<Lane> lanes;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  // These change only under the team's mutex.
  std::size_t joined = 1;
  /// The threads that help the owner, which is the thread that started the loop.
  std::atomic<unsigned> guests = 0;
  /// Set while the owner waits for the guests to finish, or for a deeper loop to help with.
  std::atomic<bool> owner_waits = false;
  std::condition_variable owner_woken;
};

struct ThreadState {
  Team* team = nullptr;
  int depth = 0;
  bool computing = false;
  /// Null unless the thread is within a loop that may widen itself.
  WaitWatch* watch = nullptr;
};
thread_local ThreadState this_thread;

}  // namespace

/// The threads at work on an outermost loop and on the loops nested in it.
class Team : public std::enable_shared_from_this<Team> {
 public:
  /// `scheduler` must outlive the outermost loop.
  explicit Team(const Scheduler& scheduler)
      : threads_(scheduler.threads_),
        executor_(scheduler.executor_.get()),
        declared_width_(scheduler.width_),
        found_width_(threads_),
        control_(threads_),
        free_slots_(threads_) {}

  bool uses(const std::shared_ptr<Executor>& executor) const { return executor_ == executor.get(); }

  void run(std::uint64_t count, const Scheduler& scheduler, FunctionRef<void(std::uint64_t)> body) {
    Loop loop(count, scheduler, body, this_thread.depth + 1);
    Lock lock(mutex_);
    has_nested_ = has_nested_ || !loops_.empty();
    loops_.push_back(&loop);
    ++changes_;
    if (scheduler.width() > declared_width_) declared_width_ = scheduler.width();
    most_width_ = std::max(most_width_, scheduler.most_width_);
    wake_owners_for(loop);
    call_helpers(lock);
    work_on(loop, 0);

    lock.lock();
    // Only deeper loops are helped: an item of a shallower one might wait for this very loop.
    while (loop.guests != 0) {
      if (!help(loop.depth + 1, lock)) await_wake(loop, lock);
    }
    std::erase(loops_, &loop);
    if (loops_.empty()) ++changes_;
    if (loop.error) std::rethrow_exception(loop.error);
  }

  bool is_widened() const { return width() > threads_; }

  void take_slot() {
    Lock lock(slot_mutex_);
    while (free_slots_ == 0) {
      const auto start = WaitWatch::Clock::now();
      slot_freed_.wait(lock);
      if (this_thread.watch != nullptr) this_thread.watch->excuse_wait(start);
      // Dozens of items may be waiting here, and a stopped call must not compute them all.
      if (const StopState stop = current_stop(); stop.ends_work()) {
        lock.unlock();
        slot_freed_.notify_one();
        require_no_stop(stop.token);
      }
    }
    --free_slots_;
  }

  void free_slot() {
    Lock lock(slot_mutex_);
    ++free_slots_;
    lock.unlock();
    slot_freed_.notify_one();
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  unsigned width() const { return std::max(declared_width_.load(), found_width_.load()); }
  unsigned most_guests(const Loop& loop) const {
    return std::clamp(found_width_.load(), loop.width, loop.most_width) - 1;
  }
  /// How many more guests a loop has work for.
  unsigned places_in(const Loop& loop) const {
    const unsigned most = most_guests(loop);
    return loop.guests < most && loop.has_items() ? most - loop.guests : 0;
  }

  /// Releases the lock, and calls helpers for places that no helper is on its way to.
  void call_helpers(Lock& lock) noexcept {
    const unsigned room = width() - 1 - std::min(helpers_, width() - 1);
    const unsigned most = std::min(room, helpers_per_call);
    unsigned places = 0;
    for (std::size_t i = 0; most != 0 && i < loops_.size() && places < coming_ + most; ++i)
      places += places_in(*loops_[i]);
    unsigned count = std::min(most, places - std::min(places, coming_));
    helpers_ += count;
    coming_ += count;
    lock.unlock();
    try {
      for (; count != 0; --count) {
        auto task = [team = shared_from_this()] { team->serve(); };
        if (executor_ != nullptr) {
          executor_->submit(task);
        } else {
          submit_to_pool(task, std::max(width() - 1, available_cores()));
        }
      }
    } catch (...) {
      // Helpers are optional: the caller does their share.
      const std::lock_guard refused(mutex_);
      helpers_ -= count;
      coming_ -= count;
    }
  }

  /// The life of a helper.
  void serve() {
    Lock lock(mutex_);
    --coming_;
    while (helpers_ < width() && (help(0, lock) || linger(lock))) {
    }
    --helpers_;
  }

  /// Where loops nest, the next one is likely to start soon, so a few helpers stay a moment for it.
  /// Returns whether anything has changed.
  bool linger(Lock& lock) {
    if (!has_nested_ || loops_.empty() || is_widened() || coming_ >= helpers_per_call) return false;
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    ++coming_;
    lock.unlock();
    spin_until(has_changed);
    lock.lock();
    --coming_;
    return has_changed();
  }

  /// `thread` is 0 for the loop's owner.
  void work_on(Loop& loop, std::size_t thread) {
    const ThreadState outer = this_thread;
    std::optional<WaitWatch> own_watch;
    WaitWatch* watch = outer.team == this ? outer.watch : nullptr;
    if (watch == nullptr && loop.most_width > loop.width) watch = &own_watch.emplace();
    this_thread = {this, loop.depth, false, watch};
    const StopScope stop(loop.stop);
    loop.run(thread, [&] {
      if (watch == nullptr) return true;
      if (const std::optional<TimeSample> sample = watch->sample()) adapt_width(*sample);
      // A loop that has narrowed again loses guests.
      return thread == 0 || loop.guests <= most_guests(loop);
    });
    this_thread = outer;
  }

  void adapt_width(const TimeSample& sample) {
    if (is_at_rest_ && sample.waiting_time() <= sample.usage.cpu_time / 2) return;
    Lock lock(mutex_);
    if (!files_allow_) files_allow_ = threads_within_file_limit(std::uint64_t{1} << 32);
    control_.add(sample, std::min(most_width_, *files_allow_));
    is_at_rest_ = control_.is_at_rest();
    if (found_width_.exchange(control_.width()) >= control_.width()) return;
    call_helpers(lock);
    // Starting threads is no part of an item.
    this_thread.watch->restart();
  }

  /// Works on the oldest loop of at least `depth` that has a place for a guest, if there is one.
  bool help(int depth, Lock& lock) {
    const auto found = std::find_if(loops_.begin(), loops_.end(), [&](const Loop* loop) {
      return loop->depth >= depth && places_in(*loop) != 0;
    });
    if (found == loops_.end()) return false;
    Loop& loop = **found;
    ++loop.guests;
    const std::size_t thread = loop.joined++;
    call_helpers(lock);
    work_on(loop, thread);
    lock.lock();
    if (--loop.guests == 0) wake_owner(loop);
    return true;
  }

  static void wake_owner(Loop& loop) {
    if (loop.owner_waits.exchange(false)) loop.owner_woken.notify_one();
  }

  /// Wakes as many of the waiting owners as can help with a new loop.
  void wake_owners_for(const Loop& started) {
    unsigned places = most_guests(started);
    for (std::size_t i = 0; places != 0 && i < loops_.size(); ++i) {
      if (!loops_[i]->owner_waits || loops_[i]->depth >= started.depth) continue;
      wake_owner(*loops_[i]);
      --places;
    }
  }

  void await_wake(Loop& loop, Lock& lock) {
    const auto is_woken = [&] { return !loop.owner_waits; };
    loop.owner_waits = true;
    lock.unlock();
    if (!is_widened()) spin_until(is_woken);
    lock.lock();
    loop.owner_woken.wait(lock, is_woken);
    if (this_thread.watch != nullptr) this_thread.watch->restart();
  }

  // Every item reads these, and they seldom change: only under the mutex.
  const unsigned threads_;
  /// Not owned: a helper that starts after the loop must not destroy it on one of its own threads.
  Executor* const executor_;
  /// The greatest width() of any loop's scheduler so far.
  std::atomic<unsigned> declared_width_;
  /// The width that `control_` has found, for the loops that may widen themselves.
  std::atomic<unsigned> found_width_;
  std::atomic<bool> is_at_rest_ = true;

  alignas(cache_line) std::mutex mutex_;
  std::vector<Loop*> loops_;
  /// Counts the starts of loops, and the end of the last.
  std::atomic<std::uint64_t> changes_ = 0;
  bool has_nested_ = false;
  unsigned helpers_ = 0;
  /// The helpers that have been called, or that linger, and are yet to look for a loop.
  unsigned coming_ = 0;
  WidthControl control_;
  unsigned most_width_ = 1;
  std::optional<unsigned> files_allow_;

  alignas(cache_line) std::mutex slot_mutex_;
  std::condition_variable slot_freed_;
  unsigned free_slots_;
};

Scheduler::Scheduler(unsigned threads, std::shared_ptr<Executor> executor, bool may_wait_apart)
    : threads_(std::max(threads, 1U)),
      width_(threads_),
      may_widen_(threads_ > 1 || may_wait_apart),
      executor_(std::move(executor)) {}

bool Scheduler::is_in_loop() { return this_thread.team != nullptr; }

Scheduler Scheduler::widened(unsigned width) const {
  Scheduler wide = *this;
  if (may_widen_) wide.width_ = std::max(width_, width);
  return wide;
}

Scheduler Scheduler::widening_within(double bytes, double item_bytes) const {
  Scheduler widening = *this;
  if (!may_widen_) return widening;
  const double most = std::max(usual_most_width, 2 * threads_);
  widening.most_width_ =
      static_cast<unsigned>(std::clamp(bytes / (item_bytes + thread_bytes), 1.0, most));
  return widening;
}

Scheduler Scheduler::widening_at_most_to(std::uint64_t width) const {
  Scheduler limited = *this;
  limited.most_width_ = static_cast<unsigned>(std::clamp<std::uint64_t>(width, 1, most_width_));
  return limited;
}

Scheduler Scheduler::narrowed(unsigned threads) const {
  return {std::min(threads, threads_), executor_, may_widen_};
}

void Scheduler::parallel_for(std::uint64_t count, FunctionRef<void(std::uint64_t)> body) const {
  if (count <= 1 || most_width() == 1 || this_thread.computing) {
    for (std::uint64_t item = 0; item < count; ++item) body(item);
  } else if (this_thread.team != nullptr && this_thread.team->uses(executor_)) {
    this_thread.team->run(count, *this, body);
  } else {
    std::make_shared<Team>(*this)->run(count, *this, body);
  }
}

void wait_without_widening(FunctionRef<void()> wait) {
  const auto start = WaitWatch::Clock::now();
  wait();
  if (this_thread.watch != nullptr) this_thread.watch->excuse_wait(start);
}

ComputeSlot::ComputeSlot() {
  if (this_thread.team == nullptr || this_thread.computing || !this_thread.team->is_widened()) {
    return;
  }
  team_ = this_thread.team;
  team_->take_slot();
  this_thread.computing = true;
}

ComputeSlot::~ComputeSlot() {
  if (team_ == nullptr) return;
  this_thread.computing = false;
  team_->free_slot();
}

}  // namespace omnizarr
