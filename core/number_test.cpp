#include "core/number.hpp"

#include <cmath>
#include <optional>

#include "core/data_type.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

const NumberFormat& format_of(std::string_view name) {
  return *number_format(DataType::parse(name));
}

std::optional<std::uint64_t> bits_of(std::string_view name, Number value,
                                     Rounding rounding = Rounding::nearest_even) {
  std::uint64_t bits = 0;
  if (!format_of(name).store(reinterpret_cast<std::byte*>(&bits), value, rounding))
    return std::nullopt;
  return bits;
}

TEST_CASE("NaN and the largest values are those of the type specs") {
  CHECK(bits_of("float16", NAN) == 0x7E00);
  CHECK(bits_of("bfloat16", NAN) == 0x7FC0);
  CHECK(bits_of("float8_e3m4", NAN) == 0x78);
  CHECK(bits_of("float8_e4m3fnuz", NAN) == 0x80);
  CHECK(bits_of("float8_e8m0fnu", NAN) == 0xFF);
  CHECK(!bits_of("float4_e2m1fn", NAN));
  CHECK(format_of("float16").highest() == 65504);
  CHECK(format_of("float8_e4m3fn").highest() == 448);
  CHECK(format_of("float6_e3m2fn").highest() == 28);
  CHECK(format_of("int4").lowest() == -8);
}

TEST_CASE("values round as asked, and never wrap") {
  CHECK(bits_of("float16", 2049) == 0x6800);
  CHECK(bits_of("float16", 2049, Rounding::nearest_away) == 0x6801);
  CHECK(bits_of("float16", 65519) == 0x7BFF);
  CHECK(!bits_of("float16", 65520));
  CHECK(bits_of("float32", 0.1, Rounding::towards_zero) == 0x3DCCCCCC);
  CHECK(bits_of("float64", 1e300) == 0x7E37E43C8800759C);
  CHECK(bits_of("uint64", ~std::uint64_t{0}) == ~std::uint64_t{0});
  CHECK(!bits_of("uint64", 0x1p64));
  CHECK(!bits_of("uint8", -1));
}

TEST_CASE("integers and doubles compare by their exact values") {
  CHECK(Number(INT64_MAX) < 0x1p63);
  CHECK(Number(UINT64_MAX) < 0x1p64);
  CHECK(Number(UINT64_MAX) > UINT64_MAX - 1);
  CHECK(Number(INT64_MIN) == -0x1p63);
  CHECK(Number(INT64_MIN + 1) > -0x1p63);
  CHECK(Number(-1) < UINT64_MAX);
  CHECK(Number((1LL << 53) + 1) != 0x1p53);
  CHECK(Number(NAN) != NAN);
  CHECK(Number(UINT64_MAX).text() == "18446744073709551615");
  CHECK(Number(INT64_MIN + 1).text() == "-9223372036854775807");
  CHECK(static_cast<std::uint64_t>(Number(-0x1p64 - 4096)) == UINT64_MAX - 4095);
}

TEST_CASE("a 64-bit integer is rounded once on its way to a float") {
  // Its nearest double is halfway between two floats.
  constexpr std::int64_t above_tie = (1LL << 60) + (1LL << 36) + 1;
  CHECK(bits_of("float32", above_tie) == 0x5D800001);
  CHECK(bits_of("float32", above_tie - 1) == 0x5D800000);
  CHECK(bits_of("bfloat16", (1LL << 60) + (1LL << 52) + 1) == 0x5D81);
  CHECK(bits_of("float32", UINT64_MAX, Rounding::towards_zero) == 0x5F7FFFFF);
  CHECK(bits_of("float64", UINT64_MAX, Rounding::towards_zero) == 0x43EFFFFFFFFFFFFF);
  CHECK(bits_of("float64", (1LL << 53) + 1) == 0x4340000000000000);
  CHECK(bits_of("float64", (1LL << 53) + 1, Rounding::nearest_away) == 0x4340000000000001);
  CHECK(bits_of("float64", -(1LL << 53) - 1, Rounding::towards_negative) == 0xC340000000000001);
  CHECK(bits_of("int64", -0x1p63) == 0x8000000000000000);
  CHECK(!bits_of("int64", 0x1p63));
}

TEST_CASE("every value of a narrow type is stored as the bits that it came from") {
  for (const NumberFormat& format : number_formats()) {
    INFO(std::string(format.name));
    std::uint64_t wrong = 0;
    for (std::uint64_t bits = 0; format.bits <= 16 && bits >> format.bits == 0; ++bits) {
      const Number value = format.load(reinterpret_cast<const std::byte*>(&bits));
      if (!value.is_nan() && bits_of(format.name, value) != bits) ++wrong;
    }
    CHECK(wrong == 0);
  }
}

}  // namespace
}  // namespace omnizarr
