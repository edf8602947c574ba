// The ranks of an MPI job as a Crew, which is a set of processes that share a command's work. Rank
// 0 leads, and gives the next task to whichever rank asks, so that a slow machine gets fewer. A
// ticket is the number of a task that a rank has been given.
#pragma once

#include <atomic>
#include <condition_variable>
#include <future>

#include "zarr/ops/common/crew.hpp"

namespace omnizarr::cli {

/// join() initializes MPI, and only the thread that called it makes MPI calls. A step of the work
/// runs on another thread, so that rank 0 answers at once even while it works.
class RankCrew final : public Crew {
 public:
  RankCrew() = default;
  RankCrew(const RankCrew&) = delete;
  RankCrew& operator=(const RankCrew&) = delete;
  ~RankCrew() override;

  /// Returns how many ranks run on this machine.
  unsigned join(int& argc, char**& argv);

  unsigned size() const override { return static_cast<unsigned>(size_); }
  bool leads() const override { return rank_ == 0; }
  bool claim(double weight) override;
  std::vector<std::string> gather(FunctionRef<std::string()> step) override;
  ProgressListener pool(ProgressListener listener) override;

 private:
  /// follow() returns the serialized outcome of this rank's step, and serve() returns those of all
  /// ranks.
  std::string follow(std::future<std::string>& step);
  std::vector<std::string> serve(std::future<std::string>& step);

  /// Waits a moment for the step to want a ticket, and returns whether it does.
  bool is_asked();
  void hand_over(std::int64_t ticket);

  int rank_ = 0;
  int size_ = 1;
  bool has_joined_ = false;

  /// The number of the task that claim() is next asked about, and of the one that this rank holds.
  std::int64_t task_ = 0;
  std::int64_t ticket_ = -1;
  bool asking_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  /// Only rank 0 uses this member.
  std::int64_t next_ticket_ = 0;

  /// The listener is set before the total is.
  ProgressListener listener_;
  std::atomic<std::uint64_t> done_bytes_ = 0;
  std::atomic<std::uint64_t> total_bytes_ = 0;
};

}  // namespace omnizarr::cli
