// A name is MACHINE-PID-START-SERIAL. Processes whose MACHINE is equal see the same process ids.
// START is the time at which the process started, and tells apart two that had the same id.
#include "zarr/store/lock_owner.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/os/fork_guard.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

std::string first_line_of(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

std::uint64_t random_bits() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

/// Stands for the running kernel and the namespace of process ids. Without /proc it is random.
std::string machine_mark() {
  static const std::uint64_t kernel = [] {
    const std::string boot = first_line_of("/proc/sys/kernel/random/boot_id");
    // Virtual machines that were restored from one snapshot have the same boot id.
    utsname system{};
    uname(&system);
    const std::string both = boot + system.nodename;
    return boot.empty() ? random_bits() : XXH64(both.data(), both.size(), 0);
  }();
  struct stat processes {};
  stat("/proc/self/ns/pid", &processes);
  return fmt::format("{:016x}{:x}", kernel, processes.st_ino);
}

/// The fields of /proc/PID/stat that matter here. Both are empty if the file cannot be read.
struct ProcessStatus {
  std::string state;
  std::string start;
};

ProcessStatus status_of(pid_t process) {
  constexpr std::size_t start_field = 20;
  const std::string line = first_line_of(fmt::format("/proc/{}/stat", process));
  // The command's name, in parentheses, may hold spaces. It counts as field 0 here.
  const auto fields = split(std::string_view(line).substr(line.rfind(')') + 1), ' ');
  if (fields.size() <= start_field) return {};
  return {std::string(fields[1]), std::string(fields[start_field])};
}

bool is_running(pid_t process, std::string_view start) {
  if (getpgid(process) < 0 && errno == ESRCH) return false;
  const ProcessStatus status = status_of(process);
  // A killed process keeps its id until its parent has waited for it. Its state is then Z.
  return status.state != "Z" && (status.start.empty() || start.empty() || status.start == start);
}

/// The owners that this process has now. One whose lock could not be released is not among them.
struct LivingOwners {
  /// Never destroyed, so that a static object may hold a lock.
  static LivingOwners& instance() {
    static auto* const owners = new LivingOwners;
    return *owners;
  }

  std::mutex mutex;
  std::set<std::string, std::less<>> names;
  std::uint64_t next_serial = random_bits();
  /// A forked child finds its parent's here, and replaces them.
  pid_t process = 0;
  std::string start;
};

}  // namespace

LockOwner::LockOwner() : process_(getpid()) {
  const ForkGuard while_statics_are_made;
  const std::string machine = machine_mark();
  LivingOwners& living = LivingOwners::instance();
  const ForkSafeLock lock(living.mutex);
  if (std::exchange(living.process, process_) != process_) living.start = status_of(process_).start;
  name_ = fmt::format("{}-{}-{}-{:x}", machine, process_, living.start, living.next_serial++);
  living.names.insert(name_);
}

LockOwner::~LockOwner() {
  LivingOwners& living = LivingOwners::instance();
  const ForkSafeLock lock(living.mutex);
  living.names.erase(name_);
}

bool LockOwner::is_inherited() const { return getpid() != process_; }

LockOwner::State LockOwner::state_of(std::string_view name) {
  const auto parts = split(name, '-');
  const auto process = parts.size() == 4 ? parse_integer(parts[1]) : std::nullopt;
  if (!process || parts[0] != machine_mark()) return State::unknown;
  if (*process != getpid())
    return is_running(static_cast<pid_t>(*process), parts[2]) ? State::alive : State::dead;
  LivingOwners& living = LivingOwners::instance();
  const ForkSafeLock lock(living.mutex);
  return living.names.contains(name) ? State::alive : State::dead;
}

}  // namespace omnizarr
