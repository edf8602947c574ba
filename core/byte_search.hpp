// Searching text eight bytes at a time. Unlike memchr, it looks for several bytes at once, and
// costs no call where the next match is near.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace omnizarr {

/// Eight bytes of text, of which the first is the least significant.
using ByteWord = std::uint64_t;

inline constexpr ByteWord each_byte = 0x0101010101010101;

// These three set the high bit of the first byte that matches. They set none in the bytes before
// it, and any in those after it.
/// `limit` is at most 0x80.
constexpr ByteWord bytes_below(ByteWord word, unsigned char limit) {
  return (word - each_byte * limit) & ~word & each_byte * 0x80;
}
/// `limit` is at most 0x7F.
constexpr ByteWord bytes_above(ByteWord word, unsigned char limit) {
  return ((word + each_byte * (0x7FU - limit)) | word) & each_byte * 0x80;
}
constexpr ByteWord bytes_equal(ByteWord word, unsigned char byte) {
  return bytes_below(word ^ each_byte * byte, 1);
}

/// The first byte from `at` on that `mark` marks, or `end`. `mark` combines the functions above.
template <class Mark>
inline const char* find_marked(const char* at, const char* end, Mark mark) {
  for (; end - at >= 8; at += 8) {
    ByteWord word = 0;
    std::memcpy(&word, at, 8);
    if (const ByteWord marks = mark(word); marks != 0) return at + std::countr_zero(marks) / 8;
  }
  while (at != end && (mark(static_cast<unsigned char>(*at)) & 0x80) == 0) ++at;
  return at;
}

}  // namespace omnizarr
