// The threads that omnizarr uses when the host supplies no Executor.
#pragma once

#include <functional>

namespace omnizarr {

/// Runs `task` on a pool thread, starting one if none is idle and there are fewer than
/// `most_threads`. If the system refuses every thread the task is dropped, so it must be optional.
/// Threads end after some idle seconds, and a forked child starts with an empty pool.
void submit_to_pool(std::function<void()> task, unsigned most_threads);

}  // namespace omnizarr
