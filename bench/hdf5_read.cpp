// Times opening an array and reading all of it into new memory, as hdf5_read.py times h5py.
// Usage: bench_hdf5_read ARRAY RUNS
// Prints the best time in seconds, and the CRC-32 of the elements.
#include <fmt/format.h>
#include <zlib.h>

#include "bench/timing.hpp"
#include "omnizarr/omnizarr.hpp"

int main(int argc, char** argv) {
  using namespace omnizarr;
  if (argc != 3) {
    fmt::print(stderr, "Usage: bench_hdf5_read ARRAY RUNS\n");
    return 2;
  }
  uLong checksum = 0;
  const double seconds = bench::best_of(std::stoi(argv[2]), [&] {
    NdArray<float> values;
    const double taken = bench::seconds_of([&] { values = open_array(argv[1]).read<float>(); });
    checksum =
        crc32_z(0, reinterpret_cast<const Bytef*>(values.data()), values.size() * sizeof(float));
    return taken;
  });
  fmt::print("{} {}\n", seconds, checksum);
}
