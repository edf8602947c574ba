// How a program that is told to end gets its temporary files removed first. Its signal handler
// calls interrupt(); every later read or write of a file then throws, and unwinding removes them.
// The library itself installs no handler, and never calls interrupt().
#pragma once

namespace omnizarr {

/// Safe in a signal handler, and final. Returns whether anything temporary exists: if not, none
/// will be made, and the process may end at once.
bool interrupt() noexcept;

/// Throws Errc::cancelled once interrupt() has been called.
void require_uninterrupted();

/// Lives from before a temporary file or folder is made until it is gone.
class PendingRemoval {
 public:
  /// Throws as require_uninterrupted().
  PendingRemoval();
  PendingRemoval(const PendingRemoval&) = delete;
  PendingRemoval& operator=(const PendingRemoval&) = delete;
  ~PendingRemoval();
};

}  // namespace omnizarr
