// Keeping fork() from copying a lock that is held, since nobody in the child would release it.
#pragma once

namespace omnizarr {

/// While one lives, a fork() by another thread waits. Any number may live at once.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

}  // namespace omnizarr
