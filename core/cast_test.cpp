#include "core/cast.hpp"

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "core/bytes.hpp"
#include "core/cast_loops.hpp"
#include "core/data_type.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// The bits of values at and around the powers of two, where casts begin to round or overflow.
std::vector<std::uint64_t> edge_bits(const NumberFormat& format) {
  std::vector<std::uint64_t> all;
  const auto add = [&](Number value) {
    std::uint64_t bits = 0;
    if (!format.store(reinterpret_cast<std::byte*>(&bits), value)) return;
    all.insert(all.end(), {bits - 1, bits, bits + 1});
  };
  for (const int power : {-150, -24, -1, 0, 7, 8, 15, 16, 24, 25, 31, 32, 53, 54, 63, 64, 128}) {
    for (const double sign : {1, -1}) {
      add(sign * std::ldexp(1, power));
      add(sign * std::ldexp(1, power) - 0.5);
      add(sign * std::ldexp(1 - 0x1p-25, power));
    }
  }
  for (const Number value :
       {Number(NAN), Number(INFINITY), Number(-INFINITY), Number(-0.0), format.highest()}) {
    add(value);
  }
  return all;
}

TEST_CASE("each typed loop gives what the general cast gives, at any place in a row") {
  constexpr std::size_t count = 70;
  std::mt19937_64 random(1);
  for (const NumberFormat& source : number_formats()) {
    const std::vector<std::uint64_t> values = edge_bits(source);
    for (const NumberFormat& target : number_formats()) {
      for (const bool exact : {false, true}) {
        const CastLoop loop = find_cast_loop(source, target, exact);
        if (loop == nullptr) continue;
        INFO(std::string(source.name), " to ", std::string(target.name), ", exact: ", exact);
        std::size_t wrong = 0;
        for (const std::uint64_t& bits : values) {
          const Number value = source.load(reinterpret_cast<const std::byte*>(&bits));
          std::byte expected[8];
          const bool fits = target.store(expected, value) &&
                            (!exact || value.is_nan() || target.load(expected) == value);
          // The rows start at odd addresses.
          std::byte from[8 * count + 1]{};
          std::byte to[8 * count + 1];
          const std::size_t at = random() % count;
          std::memcpy(from + 1 + at * source.size(), &bits, source.size());
          const bool is_right =
              loop(from + 1, to + 1, count) == fits &&
              (!fits || std::memcmp(to + 1 + at * target.size(), expected, target.size()) == 0);
          wrong += is_right ? 0 : 1;
        }
        CHECK(wrong == 0);
      }
    }
  }
}

TEST_CASE("a cast takes views of any layout and byte order, and names the value that it refuses") {
  const DataType from_type = DataType::of<std::int32_t>();
  const DataType to_type = DataType::of<std::uint16_t>();
  for (const Dims& shape : {Dims{300, 100}, Dims{5000, 7}, Dims{1, 1}}) {
    for (int layout = 0; layout < 8; ++layout) {
      const auto view_of = [&](void* data, std::size_t size, bool is_transposed) {
        const View view = View::packed(static_cast<std::byte*>(data),
                                       is_transposed ? reversed(shape) : shape, size);
        return is_transposed ? view.permuted({1, 0}) : view;
      };
      std::vector<std::int32_t> in(static_cast<std::size_t>(product(shape)));
      std::vector<std::uint16_t> out(in.size());
      const View from = view_of(in.data(), 4, (layout & 1) != 0);
      const View to = view_of(out.data(), 2, (layout & 2) != 0);
      const std::size_t swap_width = layout & 4;
      const auto element = [&](const View& view, std::size_t i) {
        return view.box(unravel(static_cast<std::int64_t>(i), shape), {1, 1}).data;
      };
      const auto set = [&](std::size_t i, std::int32_t value) {
        swap_width != 0 ? store_be(element(from, i), value) : store_le(element(from, i), value);
      };
      const auto run = [&] {
        cast_elements(from.as_const(), from_type, to, to_type, Cast::exact, swap_width);
      };
      for (std::size_t i = 0; i < in.size(); i += 7) set(i, static_cast<std::int32_t>(i + 1));
      run();
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < in.size(); i += 7)
        wrong += load_le<std::uint16_t>(element(to, i)) != i + 1 ? 1 : 0;
      CHECK(wrong == 0);
      set(in.size() - 1, -3);
      CHECK_ERROR(run(), Errc::out_of_range, "-3 does not fit uint16");
    }
  }
}

std::int64_t time_as(std::int64_t count, const char* from, const char* to, Cast cast) {
  require_convertible(DataType::parse(from), DataType::parse(to), cast);
  std::int64_t result = 0;
  cast_elements({reinterpret_cast<const std::byte*>(&count), {}, {}}, DataType::parse(from),
                {reinterpret_cast<std::byte*>(&result), {}, {}}, DataType::parse(to), cast);
  return result;
}

TEST_CASE("a time type tells its unit") {
  CHECK(DataType::parse("M8[10us]").time_unit() == TimeUnit{"us", 10});
  CHECK(DataType::parse("m8").time_unit() == TimeUnit{"generic", 1});
  CHECK(!DataType::of<std::int64_t>().time_unit());
}

TEST_CASE("times change units exactly or to the nearest, and never wrap") {
  CHECK(time_as(-3, "M8[D]", "M8[s]", Cast::exact) == -259200);
  CHECK(time_as(INT64_MIN, "M8[D]", "M8[ns]", Cast::exact) == INT64_MIN);
  CHECK(time_as(5, "m8", "m8[h]", Cast::exact) == 5);
  CHECK(time_as(1, "m8[Y]", "m8[s]", Cast::exact) == 31556952);
  CHECK(time_as(INT64_MAX, "m8[2s]", "m8[3s]", Cast::nearest) == 6148914691236517205);
  CHECK(time_as(-1500, "m8[ms]", "m8[s]", Cast::nearest) == -2);
  CHECK(time_as(2500, "m8[ms]", "m8[s]", Cast::nearest) == 2);
  CHECK(time_as(362, "M8[M]", "M8[D]", Cast::exact) == 11017);  // 2000-03-01
  // The middle of January 1970 is noon on the 16th.
  CHECK(time_as(372, "M8[h]", "M8[M]", Cast::nearest) == 0);
  CHECK(time_as(373, "M8[h]", "M8[M]", Cast::nearest) == 1);
  CHECK(time_as(45, "M8[D]", "M8[M]", Cast::nearest) == 2);
  CHECK_ERROR(time_as(1, "M8[h]", "M8[M]", Cast::exact), Errc::out_of_range, "not exactly");
  CHECK_ERROR(time_as(300, "M8[Y]", "M8[ns]", Cast::nearest), Errc::out_of_range, "does not fit");
  CHECK_ERROR(time_as(INT64_MAX, "M8[Y]", "M8[D]", Cast::exact), Errc::out_of_range, "not fit");
  CHECK_ERROR(time_as(INT64_MIN / 2, "m8[2s]", "m8[s]", Cast::exact), Errc::out_of_range,
              "not fit");
  CHECK_ERROR(time_as(0, "M8[s]", "m8[s]", Cast::exact), Errc::invalid_argument, "cannot be");
  CHECK_ERROR(time_as(0, "M8[D]", "M8[as]", Cast::exact), Errc::invalid_argument, "cannot be");
  CHECK_ERROR(time_as(0, "M8[s]", "M8[D]", Cast::none), Errc::invalid_argument, "ask for a cast");
}

}  // namespace
}  // namespace omnizarr
