// An array as one choice for each of several factors, for the pairwise cases and random arrays.
#pragma once

#include <string>
#include <vector>

#include "conformance/catalogue/sample.hpp"

namespace omnizarr::conformance {

struct Recipe {
  /// The names of each factor's options: type, byte order, axis order, keys, fill value,
  /// compressor, and in v3 sharding. The first option is the simplest.
  static const std::vector<Texts>& factors(bool v2);

  bool v2 = false;
  std::vector<std::size_t> choices{};

  /// `shards` is a multiple of `chunks`, and matters only if the recipe has sharding.
  Sample sample(const Dims& shape, const Dims& chunks, const Dims& shards) const;
  /// The chosen options, joined by ".".
  std::string name() const;
  /// The key of the clause that the array's least standard option rests on.
  std::string_view clause() const;
};

}  // namespace omnizarr::conformance
