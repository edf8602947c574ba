// The processes that share an operation. Each plans the same tasks in the same order, and does
// those that it claims.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <queue>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "omnizarr/work_part.hpp"

namespace omnizarr {

/// Is told the bytes done and their total.
using ProgressListener = std::function<void(std::uint64_t, std::uint64_t)>;

class Crew {
 public:
  virtual ~Crew() = default;

  /// Among how many processes the tasks are divided.
  virtual unsigned size() const = 0;
  /// Whether this process publishes and reports for all that it can reach.
  virtual bool leads() const = 0;
  /// Whether the next task is this process's. One call at a time, within gather().
  virtual bool claim(double weight) = 0;
  /// Runs `step` in each process that can be reached, and waits for them all. The leader gets their
  /// results, its own first. If any throws, all throw.
  virtual std::vector<std::string> gather(FunctionRef<std::string()> step) = 0;
  /// A listener for this process's progress through the whole operation's bytes, which tells the
  /// leader's `listener` what it should show.
  virtual ProgressListener pool(ProgressListener listener) = 0;

  /// Runs `step` in the leader, while the others wait.
  void lead(FunctionRef<void()> step);
  /// As gather(), but throws Errc::invalid_argument with `otherwise` unless all results are equal.
  void agree(FunctionRef<std::string()> step, std::string_view otherwise);
};

/// A process that reaches no other: it does all of the work, or one part of it.
class LoneCrew final : public Crew {
 public:
  /// Throws Errc::invalid_argument if there is no such part.
  explicit LoneCrew(const std::optional<WorkPart>& part = {});

  unsigned size() const override { return part_.count; }
  bool leads() const override { return true; }
  /// A task goes to the part that has the least weight so far.
  bool claim(double weight) override;
  std::vector<std::string> gather(FunctionRef<std::string()> step) override { return {step()}; }
  ProgressListener pool(ProgressListener listener) override;

 private:
  using Load = std::pair<double, std::uint32_t>;

  WorkPart part_;
  /// Of the parts that have a task.
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads_;
};

/// Any thread may call advance().
class Progress {
 public:
  Progress(ProgressListener listener, double total_bytes)
      : listener_(std::move(listener)), total_(total_bytes) {}

  void advance(double bytes);
  /// Makes up for rounding, and for what other processes have done.
  void finish() { advance(total_); }

 private:
  const ProgressListener listener_;
  const double total_;
  std::mutex mutex_;
  double done_ = 0;
};

}  // namespace omnizarr
