// The values of every array of the suite, by the formula of fixtures/README.md.
#pragma once

#include <cstdint>

#include "conformance/values.hpp"

namespace omnizarr::conformance {

struct Formula {
  std::uint64_t seed = 0;
  std::uint64_t run = 1;
  std::uint64_t modulus = 0;

  /// The element at `index` of an array of `shape`.
  Element element(const DataType& type, const Dims& shape, const Dims& index) const;
};

}  // namespace omnizarr::conformance
