#pragma once

#include <cstdint>

namespace omnizarr {

/// One of `count` calls that divide a job among them without talking to each other. They may run
/// in any order and on any machines, with any memory and threads, but need the same release.
struct WorkPart {
  std::uint32_t number = 1;  ///< From 1 to `count`.
  std::uint32_t count = 1;   ///< At most 1,000,000.
};

}  // namespace omnizarr
