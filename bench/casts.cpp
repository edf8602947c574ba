// Compares the CPU time of reads and writes with a cast to that of the same calls without one.
// Usage: bench_casts FOLDER
// Exits with 1 if a read misses the target.
#include <fmt/format.h>

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "bench/timing.hpp"
#include "omnizarr/omnizarr.hpp"

namespace omnizarr::bench {
namespace {

constexpr double target = 2;
constexpr int runs = 5;

template <class Action>
double cpu_seconds_of(const Action& action) {
  return best_of(runs, [&] {
    const std::clock_t start = std::clock();
    action();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  });
}

/// The CPU seconds of one whole read and of one whole write.
struct Times {
  double read;
  double write;
};

class CastBench {
 public:
  CastBench(std::string path, std::string codec)
      : path_(std::move(path)), codec_(std::move(codec)) {
    std::mt19937 random(1);
    for (std::uint8_t& value : values_) value = random() % 128;  // Every type holds these.
  }

  /// Times an array of `stored` whose elements the caller holds as `held`.
  Times measure(const char* stored, const char* held, Cast cast) const {
    const Array array = create_array(path_, {.shape = shape_,
                                             .data_type = DataType::parse(stored),
                                             .chunks = {512, 512},
                                             .codecs = {codec_},
                                             .overwrite = true,
                                             .context = context_});
    array.write({}, values_, {.cast = Cast::exact});
    const DataType type = DataType::parse(held);
    const Buffer memory(values_.size() * type.size());
    const ArrayView view{memory.data(), type, shape_};
    return {cpu_seconds_of([&] { array.read_into({}, view, {.cast = cast}); }),
            cpu_seconds_of([&] { array.write({}, view, {.cast = cast}); })};
  }

 private:
  std::string path_;
  std::string codec_;
  Context context_{{.threads = 1}};
  Shape shape_{4096, 4096};
  NdArray<std::uint8_t> values_{shape_};
};

bool run(const std::string& path) {
  const std::vector<std::pair<const char*, const char*>> casts{
      {"uint8", "float32"},  {"int16", "float32"},   {"uint16", "float32"}, {"uint16", "int32"},
      {"uint16", "float64"}, {"int32", "int64"},     {"int32", "float32"},  {"float32", "float64"},
      {"uint16", "uint8"},   {"int64", "int32"},     {"int64", "float64"},  {"float32", "uint16"},
      {"float32", "int32"},  {"float64", "float32"}, {"float64", "int32"},  {"float64", "int64"}};
  fmt::print(
      "CPU time with a cast over CPU time without, into memory that is already mapped.\n"
      "A wider type has more bytes to write, so a read is compared both with a plain read of the\n"
      "same array and with a plain read of the wider of the two types.\n"
      "Target: a read costs at most {} times that of the wider type.\n\n"
      "{:6}{:9}{:9}{:9}{:>12}{:>12}{:>14}\n",
      target, "codec", "stored", "held", "cast", "read/same", "read/wider", "write/wider");
  bool met = true;
  for (const char* codec : {"none", "blosc", "zstd"}) {
    const CastBench bench(path, codec);
    for (const auto& [stored, held] : casts) {
      const Times same = bench.measure(stored, stored, Cast::none);
      const bool widens = DataType::parse(held).size() > DataType::parse(stored).size();
      const Times wider = widens ? bench.measure(held, held, Cast::none) : same;
      for (const Cast cast : {Cast::exact, Cast::nearest}) {
        const Times times = bench.measure(stored, held, cast);
        const bool is_met = times.read <= target * wider.read;
        fmt::print("{:6}{:9}{:9}{:9}{:12.2f}{:12.2f}{:14.2f}{}\n", codec, stored, held,
                   cast == Cast::exact ? "exact" : "nearest", times.read / same.read,
                   times.read / wider.read, times.write / wider.write, is_met ? "" : "  MISSED");
        met = met && is_met;
      }
    }
  }
  std::filesystem::remove_all(path);
  return met;
}

}  // namespace
}  // namespace omnizarr::bench

int main(int argc, char** argv) try {
  if (argc != 2) {
    fmt::print(stderr, "usage: bench_casts FOLDER\n");
    return 2;
  }
  return omnizarr::bench::run(std::string(argv[1]) + "/omnizarr-bench-casts") ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
