#pragma once

#include <cstdint>
#include <string>

namespace omnizarr {

/// A departure from the spec, or from common practice, that omnizarr accepted when reading.
struct Quirk {
  std::string id{};         ///< A stable identifier, such as "fill-float-for-int".
  bool forbidden = false;   ///< Whether the spec forbids it, so that strict mode rejects it.
  std::string key{};        ///< The key where the quirk was first found.
  std::string pointer{};    ///< The JSON pointer within that document, or "".
  std::string detail{};     ///< What was found there, and how it was read.
  std::uint64_t count = 0;  ///< How many times the quirk was found.
};

}  // namespace omnizarr
