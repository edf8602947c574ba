// Types and arrays that several files of cases use.
#pragma once

#include <string>

#include "conformance/catalogue/sample.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {

inline std::string numpy_time(const std::string& name, const std::string& unit, int scale = 1) {
  return codec("numpy." + name, "'unit': '" + unit + "', 'scale_factor': " + std::to_string(scale));
}

inline std::string utf32_type(int bytes) {
  return codec("fixed_length_utf32", "'length_bytes': " + std::to_string(bytes));
}

/// A uint8 and then an int32, which a C compiler would pad.
inline std::string record_type() {
  return codec(
      "struct",
      "'fields': [{'name': 'a', 'data_type': 'uint8'}, {'name': 'b', 'data_type': 'int32'}]");
}

/// 7 x 11, in shards of 4 x 6 that hang over both edges; `codec` should have chunks of 2 x 3.
inline Sample sharded(const std::string& codec = sharding({2, 3}),
                      const std::string& type = "int32") {
  return Sample::v3(type).grid({7, 11}, {4, 6}).codecs({codec});
}

/// `lengths` is the text of `chunk_shapes`.
inline Sample rectilinear(const Dims& shape, const std::string& lengths) {
  return Sample::v3()
      .grid(shape, shape)
      .set("chunk_grid", codec("rectilinear", "'kind': 'inline', 'chunk_shapes': " + lengths));
}

/// One element for each hex number of `words`.
inline std::vector<Element> each_of(std::string_view words) {
  std::vector<Element> elements;
  for (const std::string_view word : split(words, ' ')) elements.push_back(bits(word));
  return elements;
}

}  // namespace omnizarr::conformance
