#include "zarr/zip/deflate64.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

[[noreturn]] void refuse_deflate64(std::string_view cause) {
  fail(Errc::corrupt_data, "the zip entry's Deflate64 stream {}", cause);
}

/// The bits of a stream, the lowest of each byte first.
class DeflateBits {
 public:
  explicit DeflateBits(std::span<const std::byte> in) : in_(in) {}

  /// Returns the next 16 bits, with zeros for those beyond the end.
  unsigned peek() const {
    const std::size_t at = position_ / 8;
    std::uint32_t word = 0;
    if (at + sizeof word <= in_.size()) {
      word = load_le<std::uint32_t>(in_.data() + at);
    } else {
      for (std::size_t i = in_.size(); i-- > at;)
        word = word << 8 | std::to_integer<unsigned>(in_[i]);
    }
    return word >> position_ % 8 & 0xFFFF;
  }

  void skip(std::uint64_t count) {
    position_ += count;
    if (position_ > std::uint64_t{8} * in_.size()) refuse_deflate64("is cut short");
  }

  /// `count` is at most 16.
  unsigned take(unsigned count) {
    const unsigned bits = peek() & ((1U << count) - 1);
    skip(count);
    return bits;
  }

  /// Takes whole bytes, from the next boundary between bytes.
  std::span<const std::byte> take_bytes(std::size_t count) {
    skip((8 - position_ % 8) % 8 + std::uint64_t{8} * count);
    return in_.subspan(position_ / 8 - count, count);
  }

 private:
  std::span<const std::byte> in_;
  std::uint64_t position_ = 0;
};

/// A canonical Huffman code, given by the length of each symbol's code, or 0 for an unused symbol.
class DeflateCode {
 public:
  static constexpr std::size_t most_symbols = 288;

  explicit DeflateCode(std::span<const std::uint8_t> lengths) {
    std::array<unsigned, longest + 1> counts{};
    for (const std::uint8_t length : lengths) ++counts[length];
    unsigned code = 0;
    unsigned shorter = 0;
    for (unsigned length = 1; length <= longest; ++length) {
      groups_[length] = {code, 0, shorter};
      code += counts[length];
      if (code > 1U << length) refuse_deflate64("has more codes than their lengths allow");
      code *= 2;
      shorter += counts[length];
    }
    for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
      if (lengths[symbol] != 0) add(static_cast<std::uint16_t>(symbol), lengths[symbol]);
    }
  }

  unsigned decode(DeflateBits& bits) const {
    const unsigned next = bits.peek();
    if (const Shortcut found = shortcuts_[next % shortcuts_.size()]; found.length != 0) {
      bits.skip(found.length);
      return found.symbol;
    }
    for (unsigned length = 1, code = 0; length <= longest; ++length) {
      code = code << 1 | (next >> (length - 1) & 1);
      const Group& group = groups_[length];
      if (code - group.first_code >= group.count) continue;
      bits.skip(length);
      return symbols_[group.first_symbol + code - group.first_code];
    }
    refuse_deflate64("uses a code that it has not defined");
  }

 private:
  static constexpr unsigned longest = 15;
  static constexpr unsigned shortcut_bits = 10;

  /// The codes of one length, which are consecutive numbers.
  struct Group {
    unsigned first_code;
    unsigned count;
    unsigned first_symbol;  ///< A position in `symbols_`.
  };
  struct Shortcut {
    std::uint16_t symbol;
    std::uint8_t length;
  };

  void add(std::uint16_t symbol, std::uint8_t length) {
    Group& group = groups_[length];
    const unsigned code = group.first_code + group.count;
    symbols_[group.first_symbol + group.count++] = symbol;
    if (length > shortcut_bits) return;
    // The stream has a code's highest bit first.
    std::size_t index = 0;
    for (unsigned bit = 0; bit < length; ++bit) index = index << 1 | (code >> bit & 1);
    for (; index < shortcuts_.size(); index += std::size_t{1} << length)
      shortcuts_[index] = {symbol, length};
  }

  std::array<Group, longest + 1> groups_{};
  std::array<std::uint16_t, most_symbols> symbols_{};
  /// The short codes, by the next bits of the stream.
  std::array<Shortcut, std::size_t{1} << shortcut_bits> shortcuts_{};
};

class Deflate64Decoder {
 public:
  Deflate64Decoder(std::span<const std::byte> in, std::span<std::byte> out)
      : bits_(in), out_(out) {}

  void run() {
    for (bool is_last = false; !is_last;) {
      is_last = bits_.take(1) != 0;
      switch (bits_.take(2)) {
        case 0: stored_block(); break;
        case 1: fixed_block(); break;
        case 2: dynamic_block(); break;
        default: refuse_deflate64("has a block of an unknown type");
      }
    }
    if (done_ != out_.size())
      refuse_deflate64(fmt::format("holds {} bytes, expected {}", done_, out_.size()));
  }

 private:
  static constexpr unsigned end_of_block = 256;
  static constexpr std::size_t distance_symbols = 32;

  /// Returns the place for the next `count` bytes.
  std::byte* advance(std::size_t count) {
    if (count > out_.size() - done_)
      refuse_deflate64(fmt::format("holds more than the {} bytes expected", out_.size()));
    done_ += count;
    return out_.data() + (done_ - count);
  }

  void stored_block() {
    const std::byte* header = bits_.take_bytes(4).data();
    const auto length = load_le<std::uint16_t>(header);
    if ((length ^ load_le<std::uint16_t>(header + 2)) != 0xFFFF)
      refuse_deflate64("has a stored block whose length is damaged");
    std::ranges::copy(bits_.take_bytes(length), advance(length));
  }

  void fixed_block() {
    static const DeflateCode literals = [] {
      std::array<std::uint8_t, DeflateCode::most_symbols> lengths{};
      for (std::size_t i = 0; i < lengths.size(); ++i)
        lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
      return DeflateCode(lengths);
    }();
    static const DeflateCode distances = [] {
      std::array<std::uint8_t, distance_symbols> lengths{};
      lengths.fill(5);
      return DeflateCode(lengths);
    }();
    coded_block(literals, distances);
  }

  void dynamic_block() {
    constexpr auto order = std::to_array<std::size_t>(
        {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15});
    const std::size_t literals = bits_.take(5) + 257;
    const std::size_t total = literals + bits_.take(5) + 1;
    std::array<std::uint8_t, order.size()> code_lengths{};
    for (std::size_t i = 0, count = bits_.take(4) + 4; i < count; ++i)
      code_lengths[order[i]] = static_cast<std::uint8_t>(bits_.take(3));
    const DeflateCode code(code_lengths);

    std::array<std::uint8_t, DeflateCode::most_symbols + distance_symbols> lengths{};
    for (std::size_t at = 0; at < total;) {
      const unsigned symbol = code.decode(bits_);
      if (symbol < 16) {
        lengths[at++] = static_cast<std::uint8_t>(symbol);
        continue;
      }
      // 16 repeats the last length, and 17 and 18 stand for zeros.
      const std::size_t count = symbol == 18 ? 11 + bits_.take(7) : 3 + bits_.take(symbol - 14);
      if (count > total - at || (symbol == 16 && at == 0))
        refuse_deflate64("has a damaged table of codes");
      if (symbol == 16) std::fill_n(lengths.data() + at, count, lengths[at - 1]);
      at += count;
    }
    const std::span<const std::uint8_t> all(lengths.data(), total);
    coded_block(DeflateCode(all.first(literals)), DeflateCode(all.subspan(literals)));
  }

  /// After the first symbols, each group of 2^`group_bits` has one more extra bit than the last.
  std::size_t with_extra_bits(unsigned symbol, unsigned group_bits) {
    const unsigned group = 1U << group_bits;
    if (symbol < 2 * group) return symbol;
    const unsigned extra = symbol / group - 1;
    return ((group + symbol % group) << extra) + bits_.take(extra);
  }

  void coded_block(const DeflateCode& literals, const DeflateCode& distances) {
    constexpr unsigned longest_match = 285;
    for (unsigned symbol = 0; (symbol = literals.decode(bits_)) != end_of_block;) {
      if (symbol < end_of_block) {
        *advance(1) = static_cast<std::byte>(symbol);
        continue;
      }
      if (symbol > longest_match) refuse_deflate64("uses a length code that does not exist");
      const std::size_t length =
          3 + (symbol == longest_match ? bits_.take(16) : with_extra_bits(symbol - 257, 2));
      const std::size_t distance = 1 + with_extra_bits(distances.decode(bits_), 1);
      if (distance > done_) refuse_deflate64("refers to bytes before its start");
      std::byte* to = advance(length);
      // A match may overlap itself. It then repeats, so that each copy can be twice as long.
      const std::byte* const from = to - distance;
      for (const std::byte* const end = to + length; to != end;)
        to = std::copy_n(from, std::min(to - from, end - to), to);
    }
  }

  DeflateBits bits_;
  std::span<std::byte> out_;
  std::size_t done_ = 0;
};

}  // namespace

void inflate64(std::span<const std::byte> in, std::span<std::byte> out) {
  Deflate64Decoder(in, out).run();
}

}  // namespace omnizarr
