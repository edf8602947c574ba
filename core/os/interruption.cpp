#include "core/os/interruption.hpp"

#include <atomic>

#include "core/error.hpp"

namespace omnizarr {
namespace {

// Each side writes its own before it reads the other's, so one of them always sees the other.
std::atomic<bool> interrupted = false;
// On a cache line apart from the flag, which every read of a file looks at.
alignas(64) std::atomic<int> pending_removals = 0;

}  // namespace

bool interrupt() noexcept {
  interrupted = true;
  return pending_removals != 0;
}

void require_uninterrupted() {
  if (interrupted) fail(Errc::cancelled, "interrupted");
}

PendingRemoval::PendingRemoval() {
  ++pending_removals;
  if (interrupted) {
    --pending_removals;
    require_uninterrupted();
  }
}

PendingRemoval::~PendingRemoval() { --pending_removals; }

}  // namespace omnizarr
