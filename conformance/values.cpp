#include "conformance/values.hpp"

#include <cmath>

#include "core/bytes.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

Element significant_bits(const DataType& type, Element element) {
  const NumberFormat* format = number_format(type);
  if (format != nullptr && format->bits < 8 && type.kind() != Kind::boolean) {
    for (char& byte : element) byte = static_cast<char>(byte & ((1 << format->bits) - 1));
  }
  return element;
}

std::string real_text(const NumberFormat& format, std::string_view bytes) {
  if (format.family == NumberFormat::Family::boolean) return "0x" + hex_text(bytes);
  const Number value = format.load(as_bytes(bytes).data());
  if (!format.is_float()) return value.text();
  return fmt::format("{} (0x{})", static_cast<double>(value),
                     hex_text(std::string(bytes.rbegin(), bytes.rend())));
}

}  // namespace

Ranges whole(const Dims& shape) {
  Ranges ranges;
  for (const std::int64_t length : shape) ranges.push_back({0, length});
  return ranges;
}

Dims shape_of(const Ranges& ranges) {
  Dims shape;
  for (const auto& [start, stop, step] : ranges) {
    const std::int64_t span = step > 0 ? stop - start : start - stop;
    shape.push_back(span > 0 ? divide_up(span, std::abs(step)) : 0);
  }
  return shape;
}

bool contains(const Ranges& box, const Dims& index) {
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (index[axis] < box[axis].start || index[axis] >= box[axis].stop) return false;
  }
  return true;
}

void for_each_index(const Ranges& ranges, const std::function<void(const Dims&)>& visit) {
  const Dims shape = shape_of(ranges);
  for (std::int64_t position = 0, count = product(shape); position < count; ++position) {
    Dims index = unravel(position, shape);
    for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
      index[axis] = ranges[axis].start + index[axis] * ranges[axis].step;
    }
    visit(index);
  }
}

std::string ranges_text(const Ranges& ranges) {
  std::vector<std::string> axes;
  for (const auto& [start, stop, step] : ranges) axes.push_back(to_string(Dims{start, stop, step}));
  return list_text(axes);
}

std::string to_element_file(const Values& values) {
  std::string content;
  std::vector<std::string> items;
  for (const Element& element : values.elements) {
    if (!values.type.is_variable_length()) {
      content += element;
    } else {
      items.push_back(
          quote_json(values.type.kind() == Kind::bytes ? encode_base64(element) : element));
    }
  }
  return values.type.is_variable_length() ? list_text(items) : content;
}

Values from_element_file(std::string_view content, const DataType& type, const Dims& shape) {
  Values values{type, shape};
  const auto count = static_cast<std::size_t>(product(shape));
  if (!type.is_variable_length()) {
    if (const auto size = static_cast<std::size_t>(product(shape, type.size()));
        content.size() != size) {
      fail(Errc::corrupt_data, "found {} bytes, expected {}", content.size(), size);
    }
    for (std::size_t i = 0; i < count; ++i) {
      values.elements.emplace_back(content.substr(i * type.size(), type.size()));
    }
    return values;
  }
  for (const JsonCursor& item : JsonCursor::parse(content).items()) {
    const auto element = type.kind() == Kind::bytes ? decode_base64(item.string()) : item.string();
    if (!element) item.expected("base64");
    values.elements.push_back(*element);
  }
  if (values.elements.size() != count) {
    fail(Errc::corrupt_data, "found {} elements, expected {}", values.elements.size(), count);
  }
  return values;
}

std::optional<Difference> first_difference(const Values& expected, const Values& found) {
  const DataType& type = expected.type;
  for (std::size_t i = 0; i < expected.elements.size(); ++i) {
    const Element& right = expected.elements[i];
    const Element& given = found.elements[i];
    if (right == given || significant_bits(type, right) == significant_bits(type, given)) continue;
    return Difference{to_string(unravel(static_cast<std::int64_t>(i), expected.shape)),
                      element_text(type, right), element_text(type, given)};
  }
  return std::nullopt;
}

std::string element_text(const DataType& type, const Element& element) {
  constexpr std::size_t longest = 100;
  const std::string_view bytes = std::string_view(element).substr(0, longest);
  const char* const more = element.size() > longest ? "..." : "";
  const NumberFormat* format = number_format(type);
  if (type.kind() == Kind::string) return quote_json(bytes) + more;
  if (format == nullptr) return "bytes " + hex_text(bytes) + more;
  if (type.kind() != Kind::complex) return real_text(*format, bytes);
  return list_text({real_text(*format, bytes.substr(0, format->size())),
                    real_text(*format, bytes.substr(format->size()))});
}

std::string hex_text(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return text;
}

std::string hex_bytes(std::string_view digits) {
  std::string packed(digits);
  std::erase(packed, ' ');
  std::string bytes;
  for (std::size_t at = 0; at < packed.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(packed.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace omnizarr::conformance
