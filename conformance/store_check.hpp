// Judging what a driver had to leave alone.
#pragma once

#include <map>
#include <string>

#include "conformance/script.hpp"

namespace omnizarr::conformance {

/// Takes a step `check_files` on the files that were `found`.
Outcome check_files(const Step& step, const Files& found);

/// Remembers the state of a folder, to tell whether anything in it was written since.
class FolderWatch {
 public:
  /// Backdates every file, so that even a rewrite with the same bytes shows.
  explicit FolderWatch(std::string folder);

  /// Fails on the first file or folder that was created, changed or removed.
  Outcome check() const;

 private:
  std::string folder_;
  std::map<std::string, std::string> states_;
};

}  // namespace omnizarr::conformance
