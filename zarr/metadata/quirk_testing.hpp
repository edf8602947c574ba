// Arrays with one quirk each, in both formats and at each depth of a codec chain.
#pragma once

#include "zarr/metadata/document_testing.hpp"

namespace omnizarr::testing {

enum class Strict { accepts, refuses };

struct QuirkSample {
  std::string id;
  Strict strict;
  Keys keys;
  std::string elements;  ///< As elements_hex() gives them.

  const std::string& document() const;
  /// For a failure's message.
  std::string shown() const { return id + ": " + document(); }
};

std::vector<QuirkSample> quirk_samples();

}  // namespace omnizarr::testing
