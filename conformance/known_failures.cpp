#include "conformance/known_failures.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {

bool matches(const std::string& glob, const std::string& id) {
  return ::fnmatch(glob.c_str(), id.c_str(), 0) == 0;
}

void KnownFailures::add(std::string_view text, std::string_view path) {
  std::string reason;
  std::size_t number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    line = trim(line);
    if (line.empty()) reason.clear();
    if (line.empty() || line.starts_with('#')) continue;
    const bool may_pass = line.starts_with('~');
    if (may_pass) line.remove_prefix(1);
    const std::size_t end = std::min(line.find_first_of(" \t"), line.size());
    std::string_view rest = trim(line.substr(end));
    if (rest.starts_with('#')) rest = trim(rest.substr(1));
    if (!rest.empty()) reason = rest;
    if (end == 0 || reason.empty()) {
      fail(Errc::invalid_argument, "{}:{}: found \"{}\", expected a glob and then a reason", path,
           number, line.substr(0, 100));
    }
    entries_.push_back({std::string(line.substr(0, end)), reason, may_pass});
  }
}

const KnownFailures::Entry* KnownFailures::find(const std::string& id) const {
  const auto found = std::ranges::find_if(entries_, [&](auto& e) { return matches(e.glob, id); });
  return found == entries_.end() ? nullptr : &*found;
}

std::string known_failures_text(const Run& run, std::size_t driver) {
  const DriverInfo& info = run.drivers[driver];
  std::string text = printable(fmt::format("# Known failures of {} {}", info.name, info.version));
  text += '\n';
  for (const Result& result : run.results) {
    if (result.driver != driver) continue;
    const CaseInfo& failed = run.cases[result.test_case];
    if (result.standing == Standing::known_failure) {
      text += fmt::format("{}  {}\n", failed.id, result.reason);
    } else if (result.standing == Standing::failure) {
      text += fmt::format("{}  {}: {}\n", failed.id, name_of(result.verdict),
                          printable(failed.summary));
    }
  }
  return text;
}

}  // namespace omnizarr::conformance
