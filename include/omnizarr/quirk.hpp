#pragma once

#include <cstdint>
#include <string>

namespace omnizarr {

/// A departure from the spec, or from common practice, that was read all the same.
struct Quirk {
  std::string id{};         ///< Stable, such as "fill-float-for-int".
  bool forbidden = false;   ///< Whether the spec forbids the form, so that strict mode refuses it.
  std::string key{};        ///< Where it was first met.
  std::string pointer{};    ///< The JSON pointer there, or "".
  std::string detail{};     ///< What was found there, and how it was read.
  std::uint64_t count = 0;  ///< How often it was met.
};

}  // namespace omnizarr
