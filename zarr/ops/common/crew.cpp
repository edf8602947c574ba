#include "zarr/ops/common/crew.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace omnizarr {

void Crew::lead(FunctionRef<void()> step) {
  gather([&] {
    if (leads()) step();
    return std::string();
  });
}

void Crew::agree(FunctionRef<std::string()> step, std::string_view otherwise) {
  const std::vector<std::string> results = gather(step);
  lead([&] {
    for (std::size_t rank = 1; rank < results.size(); ++rank) {
      if (results[rank] != results[0])
        fail(Errc::invalid_argument, "ranks 0 and {} {}", rank, otherwise);
    }
  });
}

LoneCrew::LoneCrew(const std::optional<WorkPart>& part) : part_(part.value_or(WorkPart())) {
  constexpr std::uint32_t most_parts = 1'000'000;
  if (part_.count > most_parts)
    fail(Errc::invalid_argument, "found {} parts, expected at most {}", part_.count, most_parts);
  if (part_.number < 1 || part_.number > part_.count) {
    fail(Errc::invalid_argument, "there is no part {}/{}: in K/N, K runs from 1 to N", part_.number,
         part_.count);
  }
}

bool LoneCrew::claim(double weight) {
  Load least{0, static_cast<std::uint32_t>(loads_.size() + 1)};
  if (loads_.size() == part_.count) {
    least = loads_.top();
    loads_.pop();
  }
  loads_.emplace(least.first + weight, least.second);
  return least.second == part_.number;
}

ProgressListener LoneCrew::pool(ProgressListener listener) {
  if (!listener || part_.count == 1) return listener;
  return [listener = std::move(listener), count = part_.count](std::uint64_t done,
                                                               std::uint64_t total) {
    const std::uint64_t share = total == 0 ? 0 : std::max<std::uint64_t>(total / count, 1);
    listener(total == 0 ? done : std::min(done, share), share);
  };
}

void Progress::advance(double bytes) {
  if (!listener_) return;
  constexpr double most = 0x1p63;
  const std::lock_guard lock(mutex_);
  done_ = std::min(done_ + bytes, total_);
  listener_(static_cast<std::uint64_t>(std::min(done_, most)),
            static_cast<std::uint64_t>(std::min(total_, most)));
}

}  // namespace omnizarr
