#include "zarr/engine/progress.hpp"

#include "core/error.hpp"
#include "core/stop.hpp"

namespace omnizarr {
namespace {

[[noreturn]] void cancel_for_callback() { fail(Errc::cancelled, "the progress callback failed"); }

}  // namespace

void ProgressMeter::start(const Dims& count, std::size_t element_size) {
  element_size_ = element_size;
  total_ = static_cast<std::uint64_t>(product(count, element_size));
  if (total_ != 0) report(0);
}

void ProgressMeter::advance(std::int64_t elements) {
  if (has_failed_) cancel_for_callback();
  done_ += static_cast<std::uint64_t>(elements) * element_size_;
  // No thread waits for the callback. A slow one would stall the whole call, and one that reads
  // may be helping with this call's chunks meanwhile, and so would wait for itself.
  if (is_reporting_.exchange(true)) return;
  if (const std::uint64_t done = done_; done > reported_ && done < total_) report(done);
  is_reporting_ = false;
}

void ProgressMeter::finish() { report(total_); }

void ProgressMeter::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void ProgressMeter::report(std::uint64_t done) {
  reported_ = done;
  try {
    const StopScope stop(StopState{});  // The callback's own calls are not part of this one.
    callback_(done, total_);
  } catch (...) {
    failure_ = std::current_exception();
    has_failed_ = true;
    cancel_for_callback();
  }
}

void with_progress(const ProgressCallback& callback, std::string_view key,
                   FunctionRef<void(ProgressMeter*)> action) {
  ProgressMeter meter(callback);
  try {
    action(callback ? &meter : nullptr);
  } catch (const Error& error) {
    meter.rethrow_failure();
    throw at_key(error, key);
  }
}

void ProgressShare::reach(std::int64_t elements) {
  if (meter_ == nullptr) return;
  for (std::int64_t counted = counted_; counted < elements;) {
    if (counted_.compare_exchange_weak(counted, elements))
      return meter_->advance(elements - counted);
  }
}

}  // namespace omnizarr
