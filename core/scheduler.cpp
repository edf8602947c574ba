#include "core/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/os/limits.hpp"
#include "core/spin.hpp"
#include "core/stop.hpp"
#include "core/thread_pool.hpp"

namespace omnizarr {
namespace {

/// One parallel_for. Its items are split into a lane per thread: neighbouring chunks share pages
/// and folders, so threads that work far apart do not contend for them. A thread whose lane is
/// empty goes on with the next.
struct Loop {
  struct alignas(64) Lane {
    std::atomic<std::uint64_t> next;
    std::uint64_t end;
  };

  /// A loop of few items has one lane, so they start in order. The first chunks of a window cost
  /// most, as they are decoded to their end, and the threads finish closer together if those start
  /// first.
  Loop(std::uint64_t count, unsigned threads, FunctionRef<void(std::uint64_t)> each, int level)
      : body(each),
        depth(level),
        most_guests(threads - 1),
        lanes(count <= std::uint64_t{4} * threads ? 1 : threads) {
    const std::size_t lane_count = lanes.size();
    std::uint64_t start = 0;
    for (std::size_t i = 0; i < lane_count; ++i) {
      lanes[i].next = start;
      start += count / lane_count + (i < count % lane_count ? 1 : 0);
      lanes[i].end = start;
    }
  }

  bool has_items() const {
    return !failed && std::any_of(lanes.begin(), lanes.end(),
                                  [](const Lane& lane) { return lane.next < lane.end; });
  }

  void run(std::size_t first_lane) noexcept {
    try {
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        Lane& lane = lanes[(first_lane + i) % lanes.size()];
        for (std::uint64_t item = 0; !failed && (item = lane.next++) < lane.end;) body(item);
      }
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  const FunctionRef<void(std::uint64_t)> body;
  const StopState stop = current_stop();
  const int depth;
  /// How many threads may help the one that started the loop.
  const unsigned most_guests;
  std::vector<Lane> lanes;
  std::atomic<bool> failed = false;
  std::exception_ptr error;
  // Guarded by the team's mutex.
  std::size_t joined = 1;
  unsigned guests = 0;
};

struct ThreadState {
  Team* team = nullptr;
  int depth = 0;
  bool computing = false;
};
thread_local ThreadState this_thread;

}  // namespace

/// The threads at work on an outermost loop and on the loops nested in it.
class Team : public std::enable_shared_from_this<Team> {
 public:
  explicit Team(Scheduler scheduler)
      : scheduler_(std::move(scheduler)),
        width_(scheduler_.width_),
        free_slots_(scheduler_.threads_) {}

  bool uses(const std::shared_ptr<Executor>& executor) const {
    return scheduler_.executor_ == executor;
  }

  void run(std::uint64_t count, unsigned width, FunctionRef<void(std::uint64_t)> body) {
    const auto threads = static_cast<unsigned>(std::min<std::uint64_t>(count, width));
    Loop loop(count, threads, body, this_thread.depth + 1);
    std::unique_lock lock(mutex_);
    loops_.push_back(&loop);
    if (width > width_) width_ = width;
    const unsigned wanted = std::min(loop.most_guests, width_ - 1 - helpers_);
    helpers_ += wanted;
    announce_change();
    lock.unlock();

    call_helpers(wanted);
    work_on(loop, 0);

    lock.lock();
    std::erase(loops_, &loop);
    // Only deeper loops are helped: an item of a shallower one might wait for this very loop.
    while (loop.guests != 0) {
      if (!help(loop.depth + 1, lock)) await_change(lock);
    }
    if (loop.error) std::rethrow_exception(loop.error);
  }

  bool is_widened() const { return width_ > scheduler_.threads_; }

  void take_slot() {
    std::unique_lock lock(mutex_);
    slot_freed_.wait(lock, [this] { return free_slots_ != 0; });
    --free_slots_;
  }

  void free_slot() {
    const std::lock_guard lock(mutex_);
    ++free_slots_;
    slot_freed_.notify_one();
  }

 private:
  void call_helpers(unsigned count) noexcept {
    try {
      for (; count != 0; --count) {
        auto task = [team = shared_from_this()] {
          std::unique_lock lock(team->mutex_);
          while (team->help(0, lock)) {
          }
          --team->helpers_;
        };
        if (scheduler_.executor_) {
          scheduler_.executor_->submit(task);
        } else {
          submit_to_pool(task, std::max(width_ - 1, available_cores()));
        }
      }
    } catch (...) {
      // Helpers are optional: the caller does their share.
      const std::lock_guard lock(mutex_);
      helpers_ -= count;
    }
  }

  void work_on(Loop& loop, std::size_t lane) {
    const ThreadState outer = std::exchange(this_thread, {this, loop.depth, false});
    const StopScope stop(loop.stop);
    loop.run(lane);
    this_thread = outer;
  }

  /// Works on the oldest loop of at least `depth` that has items left and room for a guest, if
  /// there is one.
  bool help(int depth, std::unique_lock<std::mutex>& lock) {
    const auto found = std::find_if(loops_.begin(), loops_.end(), [depth](const Loop* loop) {
      return loop->depth >= depth && loop->guests < loop->most_guests && loop->has_items();
    });
    if (found == loops_.end()) return false;
    Loop& loop = **found;
    ++loop.guests;
    const std::size_t lane = loop.joined++;
    lock.unlock();
    work_on(loop, lane);
    lock.lock();
    if (--loop.guests == 0) announce_change();
    return true;
  }

  void announce_change() {
    ++changes_;
    changed_.notify_all();
  }

  void await_change(std::unique_lock<std::mutex>& lock) {
    const auto has_changed = [this, seen = changes_.load()] { return changes_ != seen; };
    lock.unlock();
    if (!is_widened()) spin_until(has_changed);
    lock.lock();
    changed_.wait(lock, has_changed);
  }

  const Scheduler scheduler_;
  /// The greatest width of any loop so far. It changes only under the mutex.
  std::atomic<unsigned> width_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable slot_freed_;
  std::atomic<std::uint64_t> changes_ = 0;
  std::vector<Loop*> loops_;
  unsigned helpers_ = 0;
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

Scheduler Scheduler::narrowed(unsigned threads) const {
  return {std::min(threads, threads_), executor_, may_widen_};
}

void Scheduler::parallel_for(std::uint64_t count, FunctionRef<void(std::uint64_t)> body) const {
  if (count <= 1 || width_ == 1 || this_thread.computing) {
    for (std::uint64_t item = 0; item < count; ++item) body(item);
  } else if (this_thread.team != nullptr && this_thread.team->uses(executor_)) {
    this_thread.team->run(count, width_, body);
  } else {
    std::make_shared<Team>(*this)->run(count, width_, body);
  }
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
