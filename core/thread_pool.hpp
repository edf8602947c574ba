// The threads that omnizarr uses when the host supplies no Executor.
#pragma once

#include <functional>

namespace omnizarr {

/// Runs `task` on a thread of the pool. A thread is started if none is idle and the pool has fewer
/// than `most_threads`. Throws std::system_error if the pool is empty and the system refuses a
/// thread. Threads end after some idle seconds, and a forked child starts with an empty pool.
void submit_to_pool(std::function<void()> task, unsigned most_threads);

/// Works like submit_to_pool(), for a task that may run for long. The task neither waits for a busy
/// thread nor counts towards the `most_threads` of other tasks, so it never delays them.
void submit_long_task_to_pool(std::function<void()> task);

}  // namespace omnizarr
