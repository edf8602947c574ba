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

std::optional<std::uint64_t> bits_of(std::string_view name, long double value,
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
  CHECK(bits_of("float32", 0.1L, Rounding::towards_zero) == 0x3DCCCCCC);
  CHECK(bits_of("float64", 1e300) == 0x7E37E43C8800759C);
  CHECK(bits_of("uint64", 18446744073709551615.0L) == ~std::uint64_t{0});
  CHECK(!bits_of("uint64", 18446744073709551616.0L));
  CHECK(!bits_of("uint8", -1));
}

TEST_CASE("every value of a narrow type is stored as the bits that it came from") {
  for (const NumberFormat& format : number_formats()) {
    INFO(std::string(format.name));
    std::uint64_t wrong = 0;
    for (std::uint64_t bits = 0; format.bits <= 16 && bits >> format.bits == 0; ++bits) {
      const long double value = format.load(reinterpret_cast<const std::byte*>(&bits));
      if (!std::isnan(value) && bits_of(format.name, value) != bits) ++wrong;
    }
    CHECK(wrong == 0);
  }
}

}  // namespace
}  // namespace omnizarr
