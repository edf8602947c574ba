// Loaded with LD_PRELOAD, it numbers the calls that change the disk, from 1, and lets one go wrong.
//
//   FAULT_STEP=N     the call at which it goes wrong; a write is half done by then
//   FAULT_SIGNAL=S   that signal is raised there. Without one, the disk is full from there on
//   FAULT_NFS=1      there is no O_TMPFILE, renameat2 takes no flags, and a lock on a folder
//                    excludes nobody
//   FAULT_NO_LINKS=1 there are no hard links
//   FAULT_ONE_INODE=1 all files have one inode number, and only their exact times tell them apart
//   FAULT_NO_FLOCK=1 flock fails
//   FAULT_STALE_READ=N  the Nth read of a file fails with ESTALE
//   FAULT_LOG=PATH   gets a line of a word and a number for each of these:
//                      step N; dirty INODE, for a changed file or folder; sync INODE; rename INODE,
//                      for a file that gets its name; peak KIB, the most resident memory, at exit
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace {

long setting(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? 0 : std::strtol(value, nullptr, 10);
}

void record(const char* word, unsigned long number) {
  const char* const path = std::getenv("FAULT_LOG");
  if (path == nullptr) return;
  const long log = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0600);
  dprintf(static_cast<int>(log), "%s %lu\n", word, number);
  syscall(SYS_close, log);
}

void record_file(const char* word, int descriptor) {
  if (struct stat status{}; fstat(descriptor, &status) == 0) record(word, status.st_ino);
}

/// Returns `result`. A hidden name need not survive a power cut, so it dirties no folder.
int entry_changed(long result, int folder, const std::string& path) {
  const std::size_t name = path.rfind('/') + 1;
  struct stat status {};
  if (result >= 0 && !path.substr(name).starts_with(".omnizarr-") &&
      fstatat(folder, (path.substr(0, name) + ".").c_str(), &status, 0) == 0) {
    record("dirty", status.st_ino);
  }
  return static_cast<int>(result);
}

std::atomic<long> steps = 0;

bool is_next_step_at_fault() { return steps + 1 == setting("FAULT_STEP"); }

/// Counts a step, and returns false if the disk is full at that step.
bool step() {
  const long number = ++steps;
  const long fault = setting("FAULT_STEP");
  const auto signal = static_cast<int>(setting("FAULT_SIGNAL"));
  record("step", number);
  if (number == fault && signal != 0) std::raise(signal);
  return fault == 0 || number < fault || signal != 0;
}

int refuse(int reason) {
  errno = reason;
  return -1;
}

int examine(int folder, const char* path, struct stat* status, int flags) {
  const int result = fstatat(folder, path, status, flags);
  if (result == 0 && S_ISREG(status->st_mode) && setting("FAULT_ONE_INODE") != 0)
    status->st_ino = 1;
  return result;
}

/// The kernel's own times advance only every few milliseconds.
void set_exact_time(int file) {
  if (setting("FAULT_ONE_INODE") == 0) return;
  std::array<timespec, 2> times{};
  clock_gettime(CLOCK_REALTIME, times.data());
  times[1] = times[0];
  futimens(file, times.data());
}

int open_file(const char* path, int flags, std::va_list rest) {
  const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
  const bool creates = is_nameless || (flags & O_CREAT) != 0;
  if (is_nameless && setting("FAULT_NFS") != 0) return refuse(EOPNOTSUPP);
  if (creates && !step()) return refuse(ENOSPC);
  const long file = syscall(SYS_openat, AT_FDCWD, path, flags, creates ? va_arg(rest, mode_t) : 0);
  if (creates && file >= 0) set_exact_time(static_cast<int>(file));
  return (flags & O_CREAT) != 0 ? entry_changed(file, AT_FDCWD, path) : static_cast<int>(file);
}

[[gnu::destructor]] void record_peak() {
  std::FILE* const status = std::fopen("/proc/self/status", "r");
  if (status == nullptr) return;
  for (std::array<char, 256> line{}; std::fgets(line.data(), line.size(), status) != nullptr;) {
    if (std::string_view(line.data()).starts_with("VmHWM:"))
      record("peak", std::strtoul(&line[6], nullptr, 10));
  }
  std::fclose(status);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_file(path, flags, rest);
  va_end(rest);
  return file;
}

ssize_t pwrite(int file, const void* data, std::size_t size, off_t offset) {
  if (is_next_step_at_fault()) size = syscall(SYS_pwrite64, file, data, (size + 1) / 2, offset);
  if (!step()) return refuse(ENOSPC);
  record_file("dirty", file);
  return syscall(SYS_pwrite64, file, data, size, offset);
}

ssize_t writev(int file, const iovec* parts, int count) {
  if (is_next_step_at_fault()) {
    const long half = syscall(SYS_write, file, parts->iov_base, (parts->iov_len + 1) / 2);
    return step() ? half : refuse(ENOSPC);
  }
  if (!step()) return refuse(ENOSPC);
  record_file("dirty", file);
  const long written = syscall(SYS_writev, file, parts, count);
  if (written >= 0) set_exact_time(file);
  return written;
}

int stat(const char* path, struct stat* status) { return examine(AT_FDCWD, path, status, 0); }

int fstat(int file, struct stat* status) { return examine(file, "", status, AT_EMPTY_PATH); }

ssize_t pread(int file, void* data, std::size_t size, off_t offset) {
  static std::atomic<long> reads = 0;
  if (++reads == setting("FAULT_STALE_READ")) return refuse(ESTALE);
  return syscall(SYS_pread64, file, data, size, offset);
}

int flock(int file, int operation) {
  if (setting("FAULT_NO_FLOCK") != 0) return refuse(ENOSYS);
  struct stat status {};
  if (setting("FAULT_NFS") != 0 && fstat(file, &status) == 0 && S_ISDIR(status.st_mode)) return 0;
  return static_cast<int>(syscall(SYS_flock, file, operation));
}

int fsync(int file) {
  if (!step()) return refuse(ENOSPC);
  record_file("sync", file);
  return 0;
}

int fdatasync(int file) { return fsync(file); }

int mkdir(const char* path, mode_t mode) {
  if (access(path, F_OK) != 0 && !step()) return refuse(ENOSPC);
  return entry_changed(syscall(SYS_mkdirat, AT_FDCWD, path, mode), AT_FDCWD, path);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  if (flags != 0 && setting("FAULT_NFS") != 0) return refuse(EINVAL);
  if (!step()) return refuse(ENOSPC);
  if (struct stat status{}; fstatat(from_folder, from, &status, 0) == 0 && S_ISREG(status.st_mode))
    record("rename", status.st_ino);
  return entry_changed(syscall(SYS_renameat2, from_folder, from, to_folder, to, flags), to_folder,
                       to);
}

int rename(const char* from, const char* to) { return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) {
  if (setting("FAULT_NO_LINKS") != 0) return refuse(EPERM);
  if (!step()) return refuse(ENOSPC);
  return entry_changed(syscall(SYS_linkat, from_folder, from, to_folder, to, flags), to_folder, to);
}

int link(const char* from, const char* to) { return linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

int unlinkat(int folder, const char* path, int flags) {
  step();
  return entry_changed(syscall(SYS_unlinkat, folder, path, flags), folder, path);
}

int unlink(const char* path) { return unlinkat(AT_FDCWD, path, 0); }

int rmdir(const char* path) { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
