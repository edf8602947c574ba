#include "omnizarr/summary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <vector>

#include "tests/support/testing.hpp"

namespace omnizarr::testing {
namespace {

template <class T>
Array array_to_summarize(const std::vector<T>& values, std::uint64_t chunk = 3,
                         unsigned threads = 2) {
  const Array array = create_array(memory_store(), "a",
                                   {.shape = {values.size()},
                                    .data_type = DataType::of<T>(),
                                    .chunks = {chunk},
                                    .codecs = {"none"},
                                    .context = Context({.threads = threads})});
  array.write({}, std::span(values));
  return array;
}

template <class T>
void check_bins_by_counting(const ValueSummary& summary, const std::vector<T>& values) {
  const auto& edges = summary.bin_edges;
  REQUIRE(edges.size() == summary.bin_counts.size() + 1);
  CHECK(std::get<T>(*summary.min) == *std::min_element(values.begin(), values.end()));
  CHECK(std::get<T>(*summary.max) == *std::max_element(values.begin(), values.end()));
  std::vector<std::uint64_t> counts(summary.bin_counts.size());
  for (const T value : values) {
    const auto after = std::upper_bound(edges.begin(), edges.end() - 1, ExactNumber(value));
    ++counts.at(static_cast<std::size_t>(after - edges.begin()) - 1);
  }
  CHECK(counts == summary.bin_counts);
}

TEST_CASE("summarize counts missing, infinite and valid values") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Array array =
      array_to_summarize<double>({1, std::nan(""), -999, 2.5, infinity, -infinity, 7, -0.0});
  array.update_attributes_text(R"({"missing_value": [-999, 7, "none"]})");
  const ValueSummary summary = summarize(array, {}, {.max_bins = 4});
  CHECK(summary.count == 8);
  CHECK(summary.missing == 3);
  CHECK(summary.infinite == 2);
  CHECK(summary.valid == 3);
  CHECK(summary.mean == 3.5 / 3);
  CHECK(!std::signbit(std::get<double>(*summary.min)));
  CHECK((summary.missing_values == std::vector<ExactNumber>{-999.0, 7.0}));
  CHECK((summary.bin_edges == std::vector<ExactNumber>{0.0, 1.0, 2.0, 2.5}));
  CHECK(summary.bin_counts == std::vector<std::uint64_t>{1, 1, 1});

  CHECK(summarize(array, {Index::list({3, 3, 0})}).mean == 2.0);
  const ValueSummary none = summarize(array, {range(1, 3)});
  CHECK(none.missing == 2);
  CHECK((!none.min && !none.max && !none.mean && none.bin_edges.empty()));
}

TEST_CASE("summarize rounds the mean only once") {
  constexpr double largest = std::numeric_limits<double>::max();
  constexpr double smallest = std::numeric_limits<double>::denorm_min();
  const auto mean_of = [](const std::vector<double>& values) {
    return summarize(array_to_summarize(values, 5000)).mean;
  };
  CHECK(mean_of({1e300, 1, -1e300, 2}) == 0.75);
  CHECK(mean_of(std::vector(5000, -largest)) == -largest);
  CHECK(mean_of({smallest, 0}) == 0.0);
  CHECK(mean_of({3 * smallest, 0}) == 2 * smallest);
  CHECK(mean_of({0x1p53, 1}) == 0x1p52);
  CHECK(mean_of({0x1p53, 1, smallest, 0}) == 0x1p51 + 0.5);
}

TEST_CASE("summarize has the same bins in any order, for any range") {
  std::mt19937_64 random(18);
  const auto check = [&]<class T>(std::vector<T> values) {
    const SummaryOptions options{.max_bins = static_cast<std::uint32_t>(pick(random, 2, 20))};
    const ValueSummary summary = summarize(array_to_summarize(values, 4096), {}, options);
    CHECK(summary.bin_counts.size() <= options.max_bins);
    check_bins_by_counting(summary, values);
    std::sort(values.begin(), values.end());
    const ValueSummary sorted = summarize(array_to_summarize(values, 999, 1), {}, options);
    CHECK((sorted.bin_edges == summary.bin_edges));
    CHECK(sorted.bin_counts == summary.bin_counts);
    CHECK(sorted.mean == summary.mean);
  };
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const std::size_t count = round == 0 ? 70000 : 2500;
    const std::uint64_t base = round % 2 == 0 ? 0 : random();
    const auto shift = round % 3 == 0 ? 0 : pick(random, 0, 63);
    std::vector<std::uint64_t> bits(count);
    for (std::uint64_t& value : bits) value = base + (random() >> shift);
    std::vector<double> reals;
    for (const std::uint64_t value : bits) {
      const auto real = std::bit_cast<double>(value);
      if (std::isfinite(real)) reals.push_back(real);
    }
    check(bits);
    check(std::vector<std::int64_t>(bits.begin(), bits.end()));
    if (!reals.empty()) check(reals);
  }
}

TEST_CASE("summarize takes no time for the absent chunks of a huge array") {
  for (const Shape& shards : {Shape{}, Shape{8, 8}}) {
    constexpr std::int64_t side = std::int64_t{1} << 31;
    const Array array = create_array(memory_store(), "a",
                                     {.shape = {side, side - 1},
                                      .data_type = DataType::of<std::int16_t>(),
                                      .chunks = {4, 4},
                                      .shards = shards,
                                      .fill_value = -3});
    const std::vector<std::int16_t> values{100, 200};
    array.write({-1, range(-2, {})}, std::span(values));
    std::uint64_t bytes = 0;
    const ValueSummary summary = summarize(
        array, {}, {.progress = [&](std::uint64_t done, std::uint64_t) { bytes = done; }});
    CHECK(bytes == 4 * 3 * 2);
    CHECK(summary.valid == array.size());
    CHECK(summary.bin_counts.front() == array.size() - 2);
    CHECK(std::get<std::int64_t>(*summary.max) == 200);
    CHECK(summary.mean == -3.0);

    array.update_attributes_text(R"({"_FillValue": -3})");
    CHECK(summarize(array).missing == array.size() - 2);
    CHECK(summarize(array).mean == 150.0);
  }
}

TEST_CASE("summarize refuses what it cannot do") {
  CHECK_ERROR(summarize(array_to_summarize<std::string>({"a"})), Errc::unsupported, "found string");
  const Array array = array_to_summarize<float>({1});
  CHECK_ERROR(summarize(array, {}, {.max_bins = 1}), Errc::invalid_argument, "max_bins");
  std::stop_source stop;
  stop.request_stop();
  CHECK_ERROR(summarize(array, {}, {.stop = stop.get_token()}), Errc::cancelled, "stop");
  const Shape vast(2, std::uint64_t{1} << 40);
  CHECK_ERROR(summarize(create_array(memory_store(), "a", {.shape = vast, .chunks = {1, 1}})),
              Errc::limit_exceeded, "");
}

}  // namespace
}  // namespace omnizarr::testing
