// Loaded with LD_PRELOAD, it makes opening a file take 1 ms more, as on a network file system. That
// holds for the files below the folder that SLOW_FOLDER names, and for every relative path, which
// may lead there. It has all four spellings of the call, since the peers differ in which they use.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <string_view>

namespace {

int open_slowly(int folder, const char* path, int flags, std::va_list rest) {
  const char* const slow = std::getenv("SLOW_FOLDER");
  if (slow != nullptr && (path[0] != '/' || std::string_view(path).starts_with(slow))) usleep(1000);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  return static_cast<int>(syscall(SYS_openat, folder, path, flags, mode));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_slowly(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return file;
}

int openat(int folder, const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_slowly(folder, path, flags, rest);
  va_end(rest);
  return file;
}

[[gnu::alias("open")]] int open64(const char* path, int flags, ...);
[[gnu::alias("openat")]] int openat64(int folder, const char* path, int flags, ...);

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
