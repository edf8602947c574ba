// Loading the chunks that a handle's next reads will want.
#pragma once

#include "zarr/cache/access_history.hpp"
#include "zarr/cache/cached_array.hpp"

namespace omnizarr {

/// Keeps a plan of guesses: the boxes of chunks that the next selections are expected to touch, in
/// order. A read that enters a planned box widens the window, which is the number of chunks to keep
/// planned. A read that goes elsewhere cancels the plan, and the access pattern must then hold for
/// longer before a new plan is made.
class ReadAhead {
 public:
  using ArrayPtr = std::shared_ptr<const CachedArray>;

  explicit ReadAhead(std::shared_ptr<const ContextCache> cache) : cache_(std::move(cache)) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  /// Stops the loads that have started and waits for them, so that the store is not used
  /// afterwards. A request to a server ends at once.
  ~ReadAhead();

  /// Call this before each read, from one thread at a time. `history` must already hold `region`.
  void follow(const ArrayPtr& array, const Region& region, const AccessHistory& history);
  /// Any thread may call this.
  void prefetch(const ArrayPtr& array, const Region& region) const;

 private:
  /// The first and the last chunk along each axis.
  struct Box {
    Dims first;
    Dims last;
    bool operator==(const Box&) const = default;
  };
  struct Guess {
    Box box;
    std::uint64_t new_chunks;
    std::shared_ptr<BackgroundTask> task;
  };

  static Box box_of(const CachedArray& array, const Region& region);
  void judge_plan(const CachedArray& array, const Box& entered);
  void cancel_plan();
  void extend_plan(const ArrayPtr& array, const Region& being_read);
  /// A task with a step for each chunk of `region`. For a guess, `before` is the previous box of
  /// the plan, whose chunks are skipped.
  std::shared_ptr<BackgroundTask> task_for(const ArrayPtr& array, const Region& region,
                                           const std::optional<Box>& before) const;

  const std::shared_ptr<const ContextCache> cache_;
  std::stop_source stop_;
  std::weak_ptr<const CachedArray> array_;
  Box current_;
  /// `motion_.latest` is the last selection that the plan covers.
  Motion motion_;
  std::deque<Guess> plan_;
  std::uint64_t planned_chunks_ = 0;
  std::uint64_t window_ = 0;
  /// For how many boxes in a row the pattern has held, and for how many it must hold.
  unsigned streak_ = 0;
  unsigned streak_needed_ = 0;
};

}  // namespace omnizarr
