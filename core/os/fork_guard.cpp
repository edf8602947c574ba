#include "core/os/fork_guard.hpp"

#include <pthread.h>

#include <atomic>
#include <shared_mutex>

#include "core/buffer_pool.hpp"

namespace omnizarr {
namespace {

thread_local int guards_of_thread = 0;

/// Each guard holds it shared, and a fork holds it exclusively.
class ForkGate {
 public:
  /// Gates are never destroyed, since a static object's destructor may need a guard.
  static ForkGate*& current() {
    static ForkGate* gate = [] {
      // The handlers that were registered last run first, and a guard's thread may need the pool.
      const BufferReuse starts_the_pool;
      pthread_atfork([] { current()->close(); }, [] { current()->reopen(); },
                     // The child's thread has another id, and so cannot unlock.
                     [] { current() = new ForkGate; });
      return new ForkGate;
    }();
    return gate;
  }

  void enter() {
    // A shared_mutex may prefer readers, and then busy threads would hold a fork up for ever.
    if (is_closing_) const std::lock_guard after_the_fork(forking_);
    inside_.lock_shared();
  }
  void leave() { inside_.unlock_shared(); }

 private:
  void close() {
    forking_.lock();
    is_closing_ = true;
    inside_.lock();
  }
  void reopen() {
    inside_.unlock();
    is_closing_ = false;
    forking_.unlock();
  }

  std::mutex forking_;
  std::atomic<bool> is_closing_ = false;
  std::shared_mutex inside_;
};

}  // namespace

ForkGuard::ForkGuard() {
  if (guards_of_thread++ == 0) ForkGate::current()->enter();
}

ForkGuard::~ForkGuard() {
  if (--guards_of_thread == 0) ForkGate::current()->leave();
}

void ForkGuard::register_handlers() { ForkGate::current(); }

}  // namespace omnizarr
