// Arrays as the suite holds them: an element at a time, slow and plainly right.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/results.hpp"
#include "core/dims.hpp"

namespace omnizarr::conformance {

/// Little-endian bytes, or the content of a variable-length element.
using Element = std::string;

struct Values {
  DataType type{};
  Dims shape{};
  std::vector<Element> elements{};  ///< In C order.
};

/// As Python's `range`.
struct Range {
  std::int64_t start = 0;
  std::int64_t stop = 0;
  std::int64_t step = 1;
};
using Ranges = std::vector<Range>;

Ranges whole(const Dims& shape);
Dims shape_of(const Ranges& ranges);
/// Whether `index` lies between the starts and the stops.
bool contains(const Ranges& box, const Dims& index);
/// Visits the selected indices in C order.
void for_each_index(const Ranges& ranges, const std::function<void(const Dims&)>& visit);
/// As the protocol has a selection.
std::string ranges_text(const Ranges& ranges);

/// The content of an element file of the driver protocol.
std::string to_element_file(const Values& values);
/// Throws Errc::corrupt_data unless `content` holds exactly the elements of `shape`.
Values from_element_file(std::string_view content, const DataType& type, const Dims& shape);

/// For arrays of one type and shape. Of a type narrower than a byte, only the low bits count.
std::optional<Difference> first_difference(const Values& expected, const Values& found);
std::string element_text(const DataType& type, const Element& element);

/// Two lower-case hex digits for each byte.
std::string hex_text(std::string_view bytes);
/// The bytes that pairs of hex digits spell; spaces are skipped.
std::string hex_bytes(std::string_view digits);

}  // namespace omnizarr::conformance
