#include "core/fork_guard.hpp"

#include <pthread.h>

#include <shared_mutex>

#include "core/buffer_pool.hpp"

namespace omnizarr {
namespace {

thread_local int guards_of_thread = 0;

std::shared_mutex* fork_gate() {
  static std::shared_mutex* const gate = [] {
    // The handlers that were registered last run first, and a guard's thread may need the pool.
    const BufferReuse starts_the_pool;
    pthread_atfork([] { fork_gate()->lock(); }, [] { fork_gate()->unlock(); },
                   // The child's thread has another id, and so cannot unlock.
                   [] { new (fork_gate()) std::shared_mutex; });
    return new std::shared_mutex;
  }();
  return gate;
}

}  // namespace

ForkGuard::ForkGuard() {
  if (guards_of_thread++ == 0) fork_gate()->lock_shared();
}

ForkGuard::~ForkGuard() {
  if (--guards_of_thread == 0) fork_gate()->unlock_shared();
}

}  // namespace omnizarr
