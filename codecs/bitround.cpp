// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/bitround and numcodecs'
// Encoding rounds away low bits, with ties to even; decoding has nothing to do.
#include <limits>

#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// `bits` with the lowest `dropped` of them rounded away. A carry out of the word is lost.
template <class Word>
Word rounded(Word bits, int dropped) {
  if (dropped <= 0) return bits;
  if (dropped >= std::numeric_limits<Word>::digits) return 0;
  const auto low = static_cast<Word>((Word{1} << dropped) - 1);
  return static_cast<Word>((bits + (bits >> dropped & 1) + low / 2) & ~low);
}

/// An integer keeps the bits from its highest set one on. It is rounded down where rounding up
/// would wrap or change its sign.
template <class Word>
Word rounded_integer(Word bits, int kept, bool is_signed) {
  const int dropped = static_cast<int>(std::bit_width(bits)) - kept;
  const Word result = rounded(bits, dropped);
  const bool changes_top = (bits ^ result) >> (std::numeric_limits<Word>::digits - 1) != 0;
  if (kept == 0 || !changes_top || (!is_signed && result != 0)) return result;
  return static_cast<Word>(bits >> dropped << dropped);
}

class BitRound final : public Filter {
 public:
  BitRound(const DataType& type, int kept)
      : format_(*number_format(type)), size_(type.size()), kept_(kept) {}

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    with_integer_type(format_, [&, bytes = count * size_]<class T>(T) {
      using Word = std::make_unsigned_t<T>;
      const bool is_float = format_.is_float();
      const int dropped = format_.mantissa_bits - kept_;
      for (std::size_t at = 0; at < bytes; at += sizeof(Word)) {
        const auto bits = load_le<Word>(from + at);
        store_le(to + at, is_float ? rounded(bits, dropped)
                                   : rounded_integer(bits, kept_, std::is_signed_v<T>));
      }
    });
  }

  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    std::copy_n(from, count * size_, to);
  }
  bool decodes_to_same() const override { return true; }

 private:
  const NumberFormat& format_;
  std::size_t size_;
  int kept_;
};

}  // namespace

AnyCodec make_bitround(CodecSetup& setup) {
  const StoredType stored = setup.items.stored;
  const NumberFormat* format = number_format(stored.type);
  // numcodecs accepts fewer types than the v3 spec, so a new array is held to what its dialect
  // accepts.
  const bool is_new = setup.environment.completing;
  const bool for_numcodecs = is_new && setup.dialect != Dialect::v3;
  if (format == nullptr || format->bits < 8 || (format->is_float() && !format->has_infinity()) ||
      (for_numcodecs && (stored.type.kind() != Kind::floating || !is_numpy_format(*format)))) {
    fail(Errc::unsupported, "bitround does not work on {}", stored.type.name());
  }
  const std::int64_t kept = setup.settings.integer(
      "keepbits", is_new && !for_numcodecs ? 1 : 0,
      for_numcodecs ? format->mantissa_bits : std::numeric_limits<int>::max());
  return numcodecs_filter(setup, {stored, stored},
                          std::make_shared<BitRound>(stored.type, static_cast<int>(kept)));
}

}  // namespace omnizarr
