// Measures what the cache, read-ahead and `omnizarr stack` gain, and prints each figure beside its
// target. Exits with 1 if a target is missed.
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "bench/timing.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/os/folder.hpp"
#include "omnizarr/omnizarr.hpp"
#include "tests/support/watched_store.hpp"
#include "tools/cli/npy.hpp"

namespace omnizarr::bench {
namespace {

constexpr std::uint64_t cache_bytes = std::uint64_t{256} << 20;

/// A wave with noise, to two decimals: it compresses about as measurements do.
std::vector<float> measurements(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed + 1);
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    const float noise = static_cast<float>(random() % 200);
    values[i] = std::round(3000 * std::sin(static_cast<float>(i) / 300) + noise) / 100;
  }
  return values;
}

void create_frames(const std::shared_ptr<Store>& store, const Shape& shape, const Shape& chunks) {
  const std::vector<float> values = measurements(element_count(shape), 0);
  create_array(store, "", {.shape = shape, .data_type = DataType::of<float>(), .chunks = chunks})
      .write({}, std::span(values));
}

/// Each run starts with an empty cache.
double seconds_to_read(const std::shared_ptr<Store>& store, const std::vector<int>& frames,
                       const ContextOptions& options, int runs) {
  return best_of(runs, [&] {
    const Array array = open_array(store, "", {.context = Context(options)});
    std::vector<float> frame(element_count(array.shape_of({0})));
    return seconds_of([&] {
      for (const int number : frames) array.read_into({number}, std::span(frame));
    });
  });
}

std::vector<int> in_order(std::size_t count) {
  std::vector<int> frames(count);
  std::iota(frames.begin(), frames.end(), 0);
  return frames;
}

bool report(std::string_view what, const std::string& figure, std::string_view target,
            bool is_met) {
  fmt::print("{:<46} {:<34} target {:<14} {}\n", what, figure, target, is_met ? "met" : "MISSED");
  return is_met;
}

bool frames_with_cache(const std::string& folder) {
  const auto store = directory_store(folder + "/frames.zarr");
  create_frames(store, {256, 256, 256}, {16, 256, 256});
  const double without = seconds_to_read(store, in_order(256), {}, 2);
  const double with = seconds_to_read(store, in_order(256), {.cache_bytes = cache_bytes}, 5);
  return report("frame by frame, 16 a chunk, with the cache",
                fmt::format("{:.1f}x ({:.3f} s to {:.3f} s)", without / with, without, with),
                "at least 10x", without / with >= 10);
}

bool read_ahead_with_latency() {
  const auto store = std::make_shared<testing::WatchedStore>(16);
  create_frames(store, {200, 128, 128}, {1, 128, 128});
  store->after_open = [](auto) { std::this_thread::sleep_for(std::chrono::milliseconds(10)); };
  // Read-ahead needs a second thread, but not a second core.
  const unsigned threads = std::max(2U, std::thread::hardware_concurrency());
  const auto seconds = [&](const std::vector<int>& frames, bool read_ahead, int runs) {
    return seconds_to_read(
        store, frames, {.threads = threads, .cache_bytes = cache_bytes, .read_ahead = read_ahead},
        runs);
  };
  std::vector<int> frames = in_order(200);
  const double scan_without = seconds(frames, false, 1);
  const double scan_with = seconds(frames, true, 3);
  const double gain = scan_without / scan_with;
  const bool is_fast =
      report("sequential scan, 10 ms latency, read-ahead",
             fmt::format("{:.1f}x ({:.3f} s to {:.3f} s)", gain, scan_without, scan_with),
             "at least 4x", gain >= 4);

  std::mt19937 random(6);
  frames.resize(150);
  for (int& frame : frames) frame = static_cast<int>(random() % 200);
  const double without = seconds(frames, false, 2);
  const double with = seconds(frames, true, 2);
  const double cost = 100 * (with / without - 1);
  return report("random access, 10 ms latency, read-ahead",
                fmt::format("{:+.1f}% ({:.3f} s to {:.3f} s)", cost, without, with), "under +5%",
                cost < 5) &&
         is_fast;
}

/// The peak resident memory of the executable, in MiB.
double peak_memory_of(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), OMNIZARR_EXECUTABLE);
  std::vector<char*> pointers(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                 [](std::string& argument) { return argument.data(); });
  pid_t child = 0;
  int status = 0;
  rusage usage{};
  if (posix_spawn(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) != 0 ||
      wait4(child, &status, 0, &usage) != child || status != 0) {
    fail(Errc::io, "{} failed", arguments[0]);
  }
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

/// The rows cycle through 20 files, which saves disk space and takes the same memory.
bool stack_memory(const std::string& folder) {
  constexpr std::size_t length = 500'000;
  constexpr unsigned files = 20;
  std::vector<std::string> arguments{"stack", folder + "/stack.zarr", "--memory", "64MiB"};
  for (unsigned row = 0; row < 400; ++row) {
    arguments.push_back(fmt::format("{}/row{}.npy", folder, row % files));
    if (row >= files) continue;
    const std::vector<float> values = measurements(length, row);
    const std::vector<Bytes> parts{Bytes(cli::npy_header(DataType::of<float>(), {length})),
                                   Bytes::borrow(std::as_bytes(std::span(values)))};
    File(arguments.back(), File::Open::create).write(parts);
  }
  double peak = 0;
  const double seconds = seconds_of([&] { peak = peak_memory_of(arguments); });
  return report("stack 400 x 500,000 float32, --memory 64MiB",
                fmt::format("{:.1f} MiB at peak, in {:.1f} s", peak, seconds), "under 112 MiB",
                peak < 112);
}

}  // namespace
}  // namespace omnizarr::bench

int main(int argc, char** argv) {
  using namespace omnizarr;
  std::string folder = std::string(argc > 1 ? argv[1] : "/tmp") + "/omnizarr-bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    fmt::print(stderr, "usage: bench_access [a folder for about 1 GB of temporary files]\n");
    return 2;
  }
  bool all_met = false;
  try {
    // This runs first, since a child's peak memory starts from its parent's.
    all_met = bench::stack_memory(folder);
    all_met &= bench::frames_with_cache(folder);
    all_met &= bench::read_ahead_with_latency();
  } catch (const Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    all_met = false;
  }
  remove_tree(folder);
  return all_met ? 0 : 1;
}
