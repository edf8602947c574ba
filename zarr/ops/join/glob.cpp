#include "zarr/ops/join/glob.hpp"

#include <string>
#include <vector>

#include "core/text.hpp"

namespace omnizarr {
namespace {

/// Text that is not UTF-8 is matched byte by byte.
std::u32string characters_of(std::string_view text) {
  if (auto characters = to_utf32(text)) return std::move(*characters);
  std::u32string bytes;
  for (const char byte : text) bytes.push_back(static_cast<unsigned char>(byte));
  return bytes;
}

/// The length of the first token: a star, a double star, or what stands for one character.
std::size_t token_length(std::u32string_view pattern) {
  if (pattern.starts_with(U"**") || (pattern[0] == U'\\' && pattern.size() > 1)) return 2;
  if (pattern[0] != U'[') return 1;
  const std::size_t end = pattern.find(U']', pattern.starts_with(U"[!") ? 3 : 2);
  return end == std::u32string_view::npos ? 1 : end + 1;
}

bool token_takes(std::u32string_view token, char32_t character) {
  if (token == U"**") return true;
  if (token == U"*" || token == U"?") return character != U'/';
  if (token.size() <= 2) return character == token.back();
  const bool is_negated = token[1] == U'!';
  std::u32string_view set = token.substr(is_negated ? 2 : 1);
  set.remove_suffix(1);
  bool is_member = false;
  while (!set.empty()) {
    const bool is_range = set.size() >= 3 && set[1] == U'-';
    is_member |= character >= set[0] && character <= set[is_range ? 2 : 0];
    set.remove_prefix(is_range ? 3 : 1);
  }
  return character != U'/' && is_member != is_negated;
}

}  // namespace

bool matches_glob(std::string_view pattern, std::string_view path) {
  const std::u32string tokens = characters_of(pattern);
  const std::u32string text = characters_of(path);
  // Whether the tokens so far match the first 0, 1, 2, ... characters.
  std::vector<bool> reaches(text.size() + 1, false);
  reaches[0] = true;
  for (std::u32string_view rest = tokens; !rest.empty();) {
    const std::u32string_view token = rest.substr(0, token_length(rest));
    rest.remove_prefix(token.size());
    if (token[0] == U'*') {
      for (std::size_t end = 1; end <= text.size(); ++end)
        reaches[end] = reaches[end] || (reaches[end - 1] && token_takes(token, text[end - 1]));
      continue;
    }
    for (std::size_t end = text.size(); end > 0; --end)
      reaches[end] = reaches[end - 1] && token_takes(token, text[end - 1]);
    reaches[0] = false;
  }
  return reaches.back();
}

}  // namespace omnizarr
