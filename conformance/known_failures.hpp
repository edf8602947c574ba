// The cases that a driver is known to fail, with the reasons. docs/conformance.md has the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/results.hpp"

namespace omnizarr::conformance {

/// As the shell matches, except that `*` also matches "/".
bool matches(const std::string& glob, const std::string& id);

class KnownFailures {
 public:
  struct Entry {
    std::string glob;
    std::string reason;
    bool may_pass;
  };

  /// Adds the lines of a file. A bad one is Errc::invalid_argument, and names `path` and the line.
  void add(std::string_view text, std::string_view path);
  /// The first entry that matches, or null.
  const Entry* find(const std::string& id) const;

 private:
  std::vector<Entry> entries_;
};

/// A file that lists every failure of one driver in `run`.
std::string known_failures_text(const Run& run, std::size_t driver);

}  // namespace omnizarr::conformance
