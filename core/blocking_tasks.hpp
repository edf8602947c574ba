// Threads for work that waits for a store, on behalf of a caller that must not wait.
#pragma once

#include <functional>

namespace omnizarr {

/// Each kind has its own threads, since an operation may wait for a call of a store.
enum class Blocking { store_call, operation };

/// Runs `task`, which does not throw, on a thread of the pool. Up to 64 tasks of a kind run at
/// once, and the others queue. Throws, without running it, if the system refuses every thread.
void submit_blocking(Blocking kind, std::function<void()> task);

}  // namespace omnizarr
