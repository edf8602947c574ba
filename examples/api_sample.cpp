// Opens, reads, creates and writes arrays. It leaves scan.zarr and out.zarr in the current folder.
#include <iostream>
#include <numeric>
#include <omnizarr/omnizarr.hpp>
#include <span>
#include <vector>

namespace oz = omnizarr;

namespace {

void make_scan() {
  const oz::Array scan = oz::create_array("scan.zarr/raw", {.shape = {20, 8, 64},
                                                            .data_type = oz::DataType::of<float>(),
                                                            .chunks = {8, 8, 16},
                                                            .overwrite = true});
  std::vector<float> values(scan.size());
  std::iota(values.begin(), values.end(), 0.0F);
  scan.write({}, std::span(values));
}

}  // namespace

int main() try {
  make_scan();

  const oz::Array a = oz::open_array("scan.zarr/raw");  // A path or URL; the format is detected.
  const oz::NdArray<float> box = a.read<float>({oz::range(0, 10), 5, oz::all});
  std::vector<float> buffer(a.size());
  a.read_into({}, std::span(buffer));  // {} selects everything.

  const oz::Array b = oz::create_array("out.zarr", {.shape = {512, 512},
                                                    .data_type = oz::DataType::of<float>(),
                                                    .chunks = {64, 64},
                                                    .shards = {256, 256},
                                                    .overwrite = true});
  b.write({oz::range(0, 10), oz::all}, std::span(buffer).first(5120));

  const oz::Array c = oz::open_array("out.zarr", {.mode = oz::Mode::read_write});
  const float copied = c.read<float>({9, 5 * 64 + 3})[0];
  std::cout << "scan[9, 5, 3] = " << box(9, 3) << ", out[9, 323] = " << copied << '\n';
  return box(9, 3) == 4931 && copied == 4931 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
