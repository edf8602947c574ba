#include "tests/fuzz/mutation.hpp"

#include <algorithm>
#include <array>

#include "core/json_text.hpp"
#include "core/text.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace omnizarr::fuzz {
namespace {

constexpr std::string_view edge_numbers =
    "0 1 2 3 4 7 8 16 32 33 64 -1 -2 255 256 65535 65536 2147483647 2147483648 -2147483648 "
    "4294967295 4294967296 4611686018427387904 9223372036854775807 9223372036854775808 "
    "-9223372036854775808 18446744073709551615 18446744073709551616 0.5 -0.0 1.0 1e30 1e308 5e-324";
constexpr std::string_view edge_values =
    R"(null true false [] {} [0] [[]] [1,1] [-1] NaN -Infinity "" "NaN" "0x7f" "." ".." "/" "1" )"
    R"("\u0000" "\u001b[2J" "\ud83d\ude00" "|O" "|b1" ">i8" "<f2" ">c16" "|S0" "<U1" "|V3" "r8")";

/// A value within JSON text.
struct Value {
  /// The offset of the member's name or, for an item of a list, of the value itself.
  std::size_t member = 0;
  std::size_t start = 0;
  std::size_t end = 0;

  std::string_view name_in(std::string_view text) const {
    return text.substr(member, start - member);
  }
  std::string_view in(std::string_view text) const { return text.substr(start, end - start); }
};

std::vector<Value> values_in(std::string_view text) {
  constexpr std::size_t none = std::string_view::npos;
  std::vector<Value> values;
  std::vector<Value> open;
  std::size_t name = none;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n,:", at)) != none;) {
    Value value{std::min(std::exchange(name, none), at), at, at + 1};
    const char first = text[at];
    if (first == '[' || first == '{') {
      open.push_back(value);
    } else if (first == ']' || first == '}') {
      if (open.empty()) break;
      values.push_back({open.back().member, open.back().start, at + 1});
      open.pop_back();
    } else {
      value.end = first == '"' ? end_of_json_string(text, at)
                               : std::min(text.find_first_of(" \t\r\n,:]}", at), text.size());
      if (text.substr(value.end).starts_with(':')) {
        name = at;
      } else {
        values.push_back(value);
      }
    }
    at = value.end;
  }
  return values;
}

/// Picks a value of `donor` that has the same name as `like` has in `text`, or else any value.
Value counterpart(const Value& like, std::string_view text, const std::vector<Value>& offered,
                  std::string_view donor, Random& random) {
  std::vector<Value> named = offered;
  std::erase_if(named, [&](const Value& value) {
    return trim(value.name_in(donor)) != trim(like.name_in(text));
  });
  return one_of(random, named.empty() ? offered : named);
}

void remove_value(std::string& text, const Value& value) {
  const bool is_last = !std::string_view(text).substr(value.end).starts_with(',');
  const std::size_t comma = text.find_last_of(",[{", value.member == 0 ? 0 : value.member - 1);
  const std::size_t from =
      is_last && comma < value.member && text[comma] == ',' ? comma : value.member;
  text.erase(from, value.end - from + (is_last ? 0 : 1));
}

}  // namespace

void mutate_bytes(std::string& input, std::string_view donor, Random& random) {
  constexpr std::size_t most_added = 64;
  const std::size_t size = input.size();
  if (!donor.empty() && below(random, 8) == 0) {
    const std::size_t start = below(random, donor.size());
    const std::string_view piece = donor.substr(start, 1 + below(random, donor.size() - start));
    const std::size_t at = below(random, 2) == 0 ? std::min(start, size) : below(random, size + 1);
    input.replace(at, below(random, 2) * piece.size(), piece);
    return;
  }
  input.resize(size + most_added);
  input.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(input.data()), size, input.size()));
}

void mutate_binary(std::string& input, std::string_view donor, Random& random) {
  const std::size_t width = std::size_t{1} << below(random, 4);
  if (input.size() < width || below(random, 2) == 0) return mutate_bytes(input, donor, random);
  // Headers, indexes and trailers lie at the ends.
  const std::size_t places = input.size() - width + 1;
  std::size_t at =
      below(random, below(random, 2) == 0 ? places : std::min<std::size_t>(places, 64));
  if (below(random, 2) == 0) at -= at % std::min<std::size_t>(width, 4);
  if (below(random, 3) == 0) at = places - 1 - at;

  const std::uint64_t sign_bit = std::uint64_t{1} << (8 * width - 1);
  const std::array<std::uint64_t, 5> edges = {0, input.size(), input.size() - at, sign_bit,
                                              std::uint64_t{1} << below(random, 8 * width)};
  const std::uint64_t number = one_of(random, edges) + below(random, 3) - 1;
  const bool is_big_endian = below(random, 3) == 0;
  for (std::size_t i = 0; i < width; ++i) {
    input[at + (is_big_endian ? width - 1 - i : i)] = static_cast<char>(number >> (8 * i));
  }
}

void mutate_json(std::string& input, std::string_view donor, Random& random) {
  static const std::vector<std::string_view> numbers = split(edge_numbers, ' ');
  static const std::vector<std::string_view> others = split(edge_values, ' ');
  const std::vector<Value> values = values_in(input);
  const std::vector<Value> offered = values_in(donor);
  if (values.empty() || offered.empty()) return mutate_bytes(input, donor, random);

  const Value value = one_of(random, values);
  const Value given = counterpart(value, input, offered, donor, random);
  std::string text(value.in(input));
  const bool is_number = text.find_first_of("-0123456789") == 0;
  switch (below(random, 10)) {
    case 0: return mutate_bytes(input, donor, random);
    case 1: return remove_value(input, value);
    case 2: {
      const Value added = below(random, 2) == 0 ? given : one_of(random, offered);
      input.insert(value.member, fmt::format("{}{},", added.name_in(donor), added.in(donor)));
      return;
    }
    case 3: text = one_of(random, below(random, 3) == 0 ? numbers : others); break;
    case 4:
      if (text.size() < 2 || !text.starts_with('"')) {
        text = "[" + text + "]";
        break;
      }
      text = text.substr(1, text.size() - 2);
      mutate_bytes(text, given.in(donor), random);
      text = '"' + text + '"';
      break;
    default: text = is_number && below(random, 4) != 0 ? one_of(random, numbers) : given.in(donor);
  }
  input.replace(value.start, value.end - value.start, text);
}

}  // namespace omnizarr::fuzz
