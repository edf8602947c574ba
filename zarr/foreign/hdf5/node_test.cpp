// Tests of what the command line cannot show. tests/interop/hdf5_test.py tests the files of other
// writers.
#include <hdf5.h>

#include <atomic>
#include <numeric>
#include <thread>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// The bytes of a file with the dataset "a", which holds 0, 1, 2 and so on, shuffled and deflated.
std::string counting_file(hsize_t length, hsize_t chunk, bool filter_edge = true) {
  const testing::TempDir folder;
  std::vector<std::int32_t> values(length);
  std::iota(values.begin(), values.end(), 0);
  const hid_t file = H5Fcreate((folder / "a.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t space = H5Screate_simple(1, &length, nullptr);
  const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(properties, 1, &chunk);
  H5Pset_shuffle(properties);
  H5Pset_deflate(properties, 1);
  if (!filter_edge) H5Pset_chunk_opts(properties, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS);
  const hid_t dataset =
      H5Dcreate2(file, "a", H5T_STD_I32BE, space, H5P_DEFAULT, properties, H5P_DEFAULT);
  REQUIRE(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0);
  for (const hid_t id : {dataset, properties, space, file}) H5Idec_ref(id);
  return testing::read_file(folder / "a.h5");
}

bool counts_up(const Array& array) {
  const NdArray<std::int32_t> values = array.read<std::int32_t>();
  std::int32_t next = 0;
  return std::all_of(values.begin(), values.end(), [&](auto value) { return value == next++; });
}

class WatchedBlob final : public Blob {
 public:
  explicit WatchedBlob(std::string content) : content_(Blob::of(Bytes(std::move(content)))) {}

  std::uint64_t size() const override { return content_->size(); }
  std::string version() const override { return "1"; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    if (broken) throw Error(Errc::io, "the disk is gone");
    bytes_read += out.size();
    content_->read_into(offset, out);
  }

  std::atomic<bool> broken = false;
  mutable std::atomic<std::uint64_t> bytes_read = 0;

 private:
  std::shared_ptr<Blob> content_;
};

struct OneFileStore final : Store {
  explicit OneFileStore(std::string content)
      : file(std::make_shared<WatchedBlob>(std::move(content))) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& /*first*/) const override {
    return key == "a.h5" ? file : nullptr;
  }

  std::shared_ptr<WatchedBlob> file;
};

TEST_CASE("HDF5 chunks are cached, also those with filters of their own") {
  const auto store = std::make_shared<OneFileStore>(counting_file(10, 4, false));
  const Context context({.cache_bytes = 1 << 20});
  const Array array = open_array(store, "a.h5/a", {.context = context});
  CHECK(counts_up(array));
  store->file->broken = true;
  CHECK(counts_up(array));
  CHECK(context.statistics().hits == 3);
}

TEST_CASE("finding an HDF5 chunk reads a path through the index, not all of it") {
  const auto store = std::make_shared<OneFileStore>(counting_file(10000, 2));
  const Array array = open_array(store, "a.h5/a");
  CHECK(array.format() == Format::hdf5);
  store->file->bytes_read = 0;
  CHECK(array.read<std::int32_t>({9999})[0] == 9999);
  CHECK(store->file->bytes_read < store->file->size() / 20);
}

TEST_CASE("an HDF5 chunk is read once, and not by libhdf5") {
  const auto store = std::make_shared<OneFileStore>(counting_file(1000, 1000));
  const Array array = open_array(store, "a.h5/a");
  const std::size_t stored = array.read_encoded_chunk({0})->size();
  store->file->bytes_read = 0;
  CHECK(counts_up(array));
  CHECK(store->file->bytes_read == stored);
}

TEST_CASE("a store's failure passes through libhdf5, and is no absent chunk") {
  const auto store = std::make_shared<OneFileStore>(counting_file(1000, 2));
  const Array array = open_array(store, "a.h5/a");
  store->file->broken = true;
  CHECK_ERROR(array.read<std::int32_t>(), Errc::io, "the disk is gone");
  store->file->broken = false;
  CHECK(counts_up(array));
}

TEST_CASE("an HDF5 edge chunk may be stored without filters") {
  CHECK(
      counts_up(open_array(std::make_shared<OneFileStore>(counting_file(10, 4, false)), "a.h5/a")));
}

TEST_CASE("threads open and read HDF5 files at once, and nothing stays open") {
  const auto store = std::make_shared<OneFileStore>(counting_file(2001, 50));
  std::atomic<int> right = 0;
  {
    const Array shared = open_group(store, "a.h5").open_array("a");
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 5; ++i)
          right += counts_up(shared) && counts_up(open_array(store, "a.h5/a"));
      });
    }
  }
  CHECK(right == 20);
  CHECK(store->file.use_count() == 1);
}

TEST_CASE("the host's HDF5 error printer is neither called nor replaced") {
  H5E_auto2_t before = nullptr;
  void* before_data = nullptr;
  H5Eget_auto2(H5E_DEFAULT, &before, &before_data);
  int calls = 0;
  H5Eset_auto2(
      H5E_DEFAULT, [](hid_t, void* count) { return ++*static_cast<int*>(count); }, &calls);
  const auto store = std::make_shared<OneFileStore>(counting_file(10, 4).substr(0, 200));
  CHECK_ERROR(open_group(store, "a.h5"), Errc::corrupt_data, "truncated");
  CHECK(calls == 0);
  H5Dclose(-1);
  CHECK(calls == 1);
  H5Eset_auto2(H5E_DEFAULT, before, before_data);
}

}  // namespace
}  // namespace omnizarr
