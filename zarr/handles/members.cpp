#include "zarr/handles/members.hpp"

#include <exception>
#include <mutex>

#include "core/context.hpp"

namespace omnizarr {

void for_each_member(const Store& store, const Context& context, std::size_t count,
                     FunctionRef<void(std::size_t)> visit) {
  const unsigned requests = store.concurrent_requests();
  const Scheduler scheduler =
      requests != 0 ? Access::of(context).scheduler.widened(requests) : Scheduler();
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  scheduler.parallel_for(count, [&](std::size_t number) {
    if (const std::lock_guard lock(mutex); number > first_failed) return;
    try {
      visit(number);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (number > first_failed) return;
      first_failed = number;
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace omnizarr
