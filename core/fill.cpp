#include "core/fill.hpp"

#include <cmath>
#include <cstring>

#include "core/error.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"

namespace omnizarr {

struct Fill::State {
  State(const DataType& type, std::string element, bool is_stated)
      : stated(is_stated), variable_length(type.is_variable_length()), bytes(std::move(element)) {}
  explicit State(Error error) : problem(std::move(error)) {}

  bool stated = false;
  bool variable_length = false;
  std::string bytes;
  std::string_view view = bytes;
  std::optional<Error> problem;
};

Fill Fill::unstated(const DataType& type) {
  std::string zeros(type.is_variable_length() ? 0 : type.size(), '\0');
  return Fill(std::make_shared<State>(type, std::move(zeros), false));
}

Fill Fill::of(const DataType& type, std::string bytes) {
  return Fill(std::make_shared<State>(type, std::move(bytes), true));
}

Fill Fill::unusable(Error problem) { return Fill(std::make_shared<State>(std::move(problem))); }

bool Fill::is_stated() const { return state_->stated; }
bool Fill::is_usable() const { return !state_->problem; }

const std::string& Fill::bytes() const {
  if (const auto& problem = state_->problem) throw Error(*problem);
  return state_->bytes;
}

const std::byte* Fill::element() const {
  const void* data = bytes().data();
  return static_cast<const std::byte*>(state_->variable_length ? &state_->view : data);
}

namespace {

std::string float_text(std::string_view bytes, const NumberFormat& format, bool v2) {
  const auto value =
      static_cast<double>(format.load(reinterpret_cast<const std::byte*>(bytes.data())));
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  if (!std::isnan(value)) {
    const std::string text = fmt::format("{}", value);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  std::string plain_nan(bytes.size(), '\0');
  if (format.store(reinterpret_cast<std::byte*>(plain_nan.data()), value) && plain_nan == bytes) {
    return R"("NaN")";
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const std::string hex = fmt::format("0x{:0{}x}", bits, 2 * bytes.size());
  if (v2) fail(Errc::unsupported, "Zarr v2 cannot state the NaN {} as a fill value", hex);
  return quote_json(hex);
}

std::string struct_text(std::string_view bytes, const DataType& type) {
  ObjectText object;
  for (const DataType::Field& field : type.fields()) {
    object.add(field.name, fill_text(bytes.substr(0, field_size(field)), field.type, {}));
    bytes.remove_prefix(field_size(field));
  }
  return object.line();
}

template <class Text>
Text without_padding(Text text) {
  text.erase(text.find_last_not_of(typename Text::value_type{}) + 1);
  return text;
}

}  // namespace

std::string fill_text(std::string_view bytes, const DataType& type, const FillSyntax& syntax) {
  const NumberFormat* format = number_format(type);
  switch (type.kind()) {
    case Kind::boolean: return bytes[0] != 0 ? "true" : "false";
    case Kind::floating: return float_text(bytes, *format, syntax.v2);
    case Kind::complex:
      return list_text({float_text(bytes.substr(0, format->size()), *format, syntax.v2),
                        float_text(bytes.substr(format->size()), *format, syntax.v2)});
    case Kind::string: return quote_json(bytes);
    case Kind::bytes: return quote_json(encode_base64(bytes));
    case Kind::fixed_bytes: return quote_json(encode_base64(without_padding(std::string(bytes))));
    case Kind::fixed_string: {
      std::u32string codes(bytes.size() / 4, U'\0');
      std::memcpy(codes.data(), bytes.data(), bytes.size());
      return quote_json(to_utf8(without_padding(std::move(codes))));
    }
    case Kind::raw:
    case Kind::structured: break;
    default: return format->load(reinterpret_cast<const std::byte*>(bytes.data())).text();
  }
  if (syntax.v2) {
    std::string stored(bytes);
    syntax.order.apply(reinterpret_cast<std::byte*>(stored.data()), 1, stored.size());
    return quote_json(encode_base64(stored));
  }
  if (type.kind() == Kind::structured) return struct_text(bytes, type);
  std::vector<std::string> numbers;
  for (const char byte : bytes) numbers.push_back(std::to_string(static_cast<unsigned char>(byte)));
  return list_text(numbers);
}

}  // namespace omnizarr
