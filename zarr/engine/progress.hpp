// Reporting the progress of one read or write. ReadOptions::progress states the contract.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <string_view>

#include "core/dims.hpp"
#include "core/function_ref.hpp"

namespace omnizarr {

using ProgressCallback = std::function<void(std::uint64_t done, std::uint64_t total)>;

/// Counts elements, and reports their bytes. Several threads may call advance() at once.
class ProgressMeter {
 public:
  explicit ProgressMeter(const ProgressCallback& callback) : callback_(callback) {}

  void start(const Dims& count, std::size_t element_size);
  void advance(std::int64_t elements);
  void finish();
  /// Throws what the callback has thrown, if anything. Until then it travels as Errc::cancelled,
  /// so that the engine cannot mistake it for a fault of a chunk.
  void rethrow_failure() const;

 private:
  void report(std::uint64_t done);

  const ProgressCallback& callback_;
  std::uint64_t element_size_ = 0;
  std::uint64_t total_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<bool> has_failed_ = false;
  /// The thread that sets this flag makes the next call, and may use the members below.
  std::atomic<bool> is_reporting_ = false;
  std::uint64_t reported_ = 0;
  std::exception_ptr failure_;
};

/// Runs `action` with a meter for `callback`, or with null if the callback is empty. Like with_key,
/// it places an Error at `key`, unless the callback threw that Error.
void with_progress(const ProgressCallback& callback, std::string_view key,
                   FunctionRef<void(ProgressMeter*)> action);

/// The progress of a piece of work that may be retried, such as one stored chunk. A retry advances
/// the meter only once it gets further than the earlier attempts. The meter may be null.
class ProgressShare {
 public:
  explicit ProgressShare(ProgressMeter* meter) : meter_(meter) {}

  void start_attempt() { attempt_.store(0, std::memory_order_relaxed); }
  /// Counts a box of elements for this attempt. Several threads may call it at once.
  void add(const Dims& count) {
    if (meter_ != nullptr) reach(attempt_ += product(count));
  }
  /// Raises the share's count to `elements`.
  void reach(std::int64_t elements);

 private:
  ProgressMeter* const meter_;
  std::atomic<std::int64_t> attempt_ = 0;
  std::atomic<std::int64_t> counted_ = 0;
};

}  // namespace omnizarr
