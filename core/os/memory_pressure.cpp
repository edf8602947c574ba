#include "core/os/memory_pressure.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <limits>

#include "core/os/file.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

/// The names that one version of cgroups has for its files and figures.
struct Hierarchy {
  const char* mount;
  const char* limit;
  const char* usage;
  std::array<const char*, 2> file_pages;
};
constexpr Hierarchy version_1{"/sys/fs/cgroup/memory",
                              "/memory.limit_in_bytes",
                              "/memory.usage_in_bytes",
                              {"total_active_file ", "total_inactive_file "}};
constexpr Hierarchy version_2{
    "/sys/fs/cgroup", "/memory.max", "/memory.current", {"active_file ", "inactive_file "}};

/// The text of a file in /proc or /sys, which does not state its size. Empty if it cannot be read.
std::string read_kernel_file(const std::string& path) {
  const File file(path, File::Open::read);
  std::string text;
  std::array<char, 4096> part;
  for (ssize_t count = 0;
       file.is_open() && (count = read(file.descriptor(), part.data(), part.size())) > 0;) {
    text.append(part.data(), static_cast<std::size_t>(count));
  }
  return text;
}

/// The number that follows `label` at the start of a line.
std::optional<std::int64_t> figure(std::string_view text, std::string_view label = "") {
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(label))
      return parse_integer(split(trim(line.substr(label.size())), ' ')[0]);
  }
  return std::nullopt;
}

std::int64_t beyond_reserve(std::int64_t available, std::int64_t total) {
  return std::max<std::int64_t>(available - total / 20, 0);
}

std::int64_t spare_in_machine(const std::string& root) {
  const std::string text = read_kernel_file(root + "/proc/meminfo");
  const auto total = figure(text, "MemTotal:");
  const auto available = figure(text, "MemAvailable:");
  return total && available ? 1024 * beyond_reserve(*available, *total) : unlimited;
}

std::int64_t spare_in_cgroup(const std::string& folder, const Hierarchy& names) {
  const auto limit = figure(read_kernel_file(folder + names.limit));
  auto usage = limit ? figure(read_kernel_file(folder + names.usage)) : std::nullopt;
  if (!usage) return unlimited;
  const std::string details = read_kernel_file(folder + "/memory.stat");
  for (const char* label : names.file_pages) *usage -= figure(details, label).value_or(0);
  return beyond_reserve(*limit - std::max<std::int64_t>(*usage, 0), *limit);
}

}  // namespace

std::optional<std::uint64_t> spare_memory(const std::string& root) {
  std::int64_t spare = spare_in_machine(root);
  const std::string memberships = read_kernel_file(root + "/proc/self/cgroup");
  for (const std::string_view line : split(memberships, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || (!fields[1].empty() && fields[1].find("memory") == line.npos))
      continue;
    const Hierarchy& names = fields[1].empty() ? version_2 : version_1;
    const std::string mount = root + names.mount;
    // In a container only the top of the path is there, and stands for the container's own cgroup.
    for (std::string path(line.substr(fields[0].size() + fields[1].size() + 2));;
         path.erase(path.rfind('/'))) {
      spare = std::min(spare, spare_in_cgroup(mount + path, names));
      if (!path.starts_with('/')) break;
    }
  }
  return spare == unlimited ? std::nullopt : std::optional<std::uint64_t>(spare);
}

bool memory_is_tight(std::uint64_t bytes) {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Clock::time_point> stale_at = Clock::time_point::min();
  static std::atomic<std::uint64_t> spare = unlimited;
  if (const Clock::time_point now = Clock::now(); now >= stale_at.load()) {
    spare = spare_memory().value_or(unlimited);
    stale_at = now + std::chrono::milliseconds(100);
  }
  return bytes > spare;
}

}  // namespace omnizarr
