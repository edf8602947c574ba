#pragma once

namespace omnizarr::testing {

/// Under ThreadSanitizer, the child of a process with threads cannot start a thread.
#if defined(__SANITIZE_THREAD__)
inline constexpr bool forks_without_threads = true;
#elif defined(__has_feature)
inline constexpr bool forks_without_threads = __has_feature(thread_sanitizer);
#else
inline constexpr bool forks_without_threads = false;
#endif

}  // namespace omnizarr::testing
