#pragma once

#include <cstdint>

namespace omnizarr {

/// Identifies one of `count` calls that divide a job among them without communicating. The calls
/// may run in any order and on any machines, with any memory budgets and thread counts, but must
/// all use the same release of omnizarr.
struct WorkPart {
  std::uint32_t number = 1;  ///< From 1 to `count`.
  std::uint32_t count = 1;   ///< At most 1,000,000.
};

}  // namespace omnizarr
