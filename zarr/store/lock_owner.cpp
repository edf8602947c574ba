// A name is MACHINE-PID-SERIAL. Processes whose MACHINE is equal see the same process ids.
#include "zarr/store/lock_owner.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <set>

#include "core/error.hpp"
#include "core/fork_guard.hpp"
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

bool is_running(pid_t process) {
  if (getpgid(process) < 0 && errno == ESRCH) return false;
  // A killed process keeps its id until its parent has waited for it. Its state is then Z.
  const std::string status = first_line_of(fmt::format("/proc/{}/stat", process));
  const std::size_t name_end = status.rfind(')');
  return name_end == std::string::npos || status.compare(name_end, 3, ") Z") != 0;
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
};

}  // namespace

LockOwner::LockOwner() : process_(getpid()) {
  const ForkGuard while_statics_are_made;
  const std::string machine = machine_mark();
  LivingOwners& living = LivingOwners::instance();
  const ForkSafeLock lock(living.mutex);
  name_ = fmt::format("{}-{}-{:x}", machine, process_, living.next_serial++);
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
  const auto process = parts.size() == 3 ? parse_integer(parts[1]) : std::nullopt;
  if (!process || parts[0] != machine_mark()) return State::unknown;
  if (*process != getpid())
    return is_running(static_cast<pid_t>(*process)) ? State::alive : State::dead;
  LivingOwners& living = LivingOwners::instance();
  const ForkSafeLock lock(living.mutex);
  return living.names.contains(name) ? State::alive : State::dead;
}

}  // namespace omnizarr
