// Damaged zip files give the right values or an error, and sound ones cost few reads.
#include <atomic>
#include <cstring>
#include <set>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "tests/support/testing.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/zip/zip_store.hpp"

namespace omnizarr {
namespace {

using ZipValues = std::vector<std::pair<std::string, std::string>>;

/// A file with `zeros` bytes ahead of `content`, which counts its reads.
class PaddedFile final : public Blob {
 public:
  PaddedFile(std::uint64_t zeros, std::string content)
      : zeros_(zeros), content_(std::move(content)) {}

  std::uint64_t size() const override { return zeros_ + content_.size(); }
  std::string version() const override { return {}; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    REQUIRE(offset + out.size() <= size());
    ++reads;
    const std::uint64_t zeros =
        std::min<std::uint64_t>(zeros_ - std::min(zeros_, offset), out.size());
    std::memset(out.data(), 0, zeros);
    if (zeros == out.size()) return;
    content_.copy(reinterpret_cast<char*>(out.data()) + zeros, out.size() - zeros,
                  offset + zeros - zeros_);
  }

  mutable std::atomic<int> reads = 0;

 private:
  std::uint64_t zeros_;
  std::string content_;
};

/// Enough to make a file count as large, and to need Zip64's fields and records.
constexpr std::uint64_t many_zeros = std::uint64_t{5} << 30;

/// The archive, for a place `offset` bytes into a file.
std::string archive_of(const ZipValues& values, std::uint64_t offset) {
  std::string entries;
  std::string directory;
  for (const auto& [name, value] : values) {
    const ZipFields fields{value.size(), value.size(), zip_crc(0, as_bytes(value))};
    directory += zip_central_header(name, fields, offset + entries.size());
    entries += zip_local_header(name, fields) + value;
  }
  return entries + directory +
         zip_end_records(values.size(), offset + entries.size(), directory.size(), "note");
}

/// Runs `action`, and returns false if it finds damage.
template <class Action>
bool meets_no_damage(Action action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    CHECK((error.code() == Errc::corrupt_data || error.code() == Errc::unsupported));
    return false;
  }
}

/// Requires the right answer or an error from each way of reading. Returns whether all answered.
bool check_answers(const ZipStore& zip, const ZipValues& values) {
  bool answered = true;
  for (const auto& pair : values) {
    answered &= meets_no_damage([&] {
      const auto blob = zip.open(pair.first, {});
      REQUIRE(blob != nullptr);
      CHECK(blob->read(1, 2).text() == pair.second.substr(1, 2));  // No CRC covers a part.
      CHECK(blob->read(0, blob->size()).text() == pair.second);
    });
  }
  return answered;
}

/// As `convert` does it: what the listing lacks is absent, and what is in the grid is read.
void check_chunk_listing(const ZipStore& zip, const std::string& array, int chunks_in_grid,
                         const std::set<std::string>& stored) {
  meets_no_damage([&] {
    std::set<std::string> listed;
    walk_keys(zip, array, [&](const std::string& key, std::uint64_t /*size*/) {
      for (int chunk = 0; chunk < chunks_in_grid; ++chunk) {
        if (key == fmt::format("c/{}", chunk) && zip.get(array + key)) listed.insert(key);
      }
      return true;
    });
    CHECK(listed == stored);
  });
}

ZipValues grid_of_chunks(int side, int step) {
  ZipValues values{{"zarr.json", "{ }"}, {"a/zarr.json", "{ }"}};
  for (int i = 0; i < side * side; i += step) {
    values.emplace_back(fmt::format("a/c/{}/{}", i / side, i % side), "data");
  }
  return values;
}

}  // namespace

TEST_CASE("no flipped bit of a zip file's records gives a wrong answer") {
  std::mt19937_64 random(12);
  // One bit turns "a" into "c", "n" into ".", and most chunks into others. The chunk a/c/3 is
  // absent.
  ZipValues values;
  for (const char* key : {"a/zarr.json", "a/.zattrs", "a/c/0", "a/c/1", "a/c/2", "c/zarr.json",
                          "c/c/0", "c/n/.zgroup"}) {
    values.emplace_back(key, fmt::format("{:06}", testing::pick(random, 0, 999999)));
  }
  for (const bool is_large : {false, true}) {
    const std::uint64_t zeros = is_large ? many_zeros : 0;
    const std::string sound = archive_of(values, zeros);
    CHECK(check_answers(*read_zip(std::make_shared<PaddedFile>(zeros, sound), "a.zip"), values));
    for (std::size_t bit = 0; bit < 8 * sound.size(); ++bit) {
      const auto is_in_value = [&](const auto& pair) {
        return bit / 8 - sound.find(pair.second) < pair.second.size();
      };
      if (std::ranges::any_of(values, is_in_value)) continue;
      CAPTURE(is_large);
      CAPTURE(bit);
      std::string damaged = sound;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
      std::shared_ptr<ZipStore> zip;
      const auto file = std::make_shared<PaddedFile>(zeros, damaged);
      if (!meets_no_damage([&] { zip = read_zip(file, "a.zip", 8); })) continue;
      check_chunk_listing(*zip, "a/", 4, {"c/0", "c/1", "c/2"});
      check_answers(*zip, values);
      meets_no_damage([&] { CHECK_FALSE(zip->get("a/c/3")); });
    }
  }
}

TEST_CASE("a name of a large zip file that is damaged in many bytes hides nothing") {
  const ZipValues values = grid_of_chunks(12, 1);
  for (const std::string_view damage : {"x/y/z/w", "a/c/4.q", "../../x", "a/c//55", "a/c/45/"}) {
    std::string archive = archive_of(values, many_zeros);
    archive.replace(archive.rfind("a/c/4/5"), 7, damage);
    const auto zip = read_zip(std::make_shared<PaddedFile>(many_zeros, archive), "a.zip", 8);
    CHECK_ERROR(zip->get("a/c/4/5"), Errc::corrupt_data, "\"a/c/4/5\" in its local header");
    CHECK_ERROR(zip->list("a/c/4/", [](auto&) { return true; }), Errc::corrupt_data, "damaged");
    CHECK(zip->get("a/c/4/6"));
    CHECK(zip->faults("").size() == 1);
  }
}

TEST_CASE("a damaged name does not bring back the entry that it replaced") {
  std::string archive = archive_of({{"zarr.json", "{ }"}, {"c/0", "old"}, {"c/0", "new"}}, 0);
  archive[archive.rfind("c/0") + 2] = '8';
  CHECK_ERROR(read_zip(Blob::of(Bytes(archive)), "a.zip")->get("c/0"), Errc::corrupt_data, "c/8");
}

TEST_CASE("a large zip file has few of its headers read") {
  for (const unsigned concurrent_requests : {0U, 8U}) {
    const auto file =
        std::make_shared<PaddedFile>(many_zeros, archive_of(grid_of_chunks(100, 2), many_zeros));
    const auto zip = read_zip(file, "a.zip", concurrent_requests);
    CHECK(file->reads == 2);  // The end, and the directory.
    CHECK_FALSE(zip->get("a/.zattrs"));
    CHECK(zip->get("a/c/50/50"));
    walk_keys(*zip, "", [](const std::string& /*key*/, std::uint64_t /*size*/) { return true; });
    CHECK(file->reads == 4);

    CHECK_FALSE(zip->get("a/c/50/51"));
    const int reads = file->reads;
    CHECK(reads <= 4 + 5);
    CHECK_FALSE(zip->get("a/c/50/51"));
    CHECK(file->reads == reads);
  }
}

TEST_CASE("a zip directory beyond the limit is refused") {
  const std::uint64_t size = most_zip_directory_bytes + 1;
  const auto file = std::make_shared<PaddedFile>(size, zip_end_records(1, 0, size, ""));
  CHECK_ERROR(read_zip(file, "a.zip"), Errc::limit_exceeded, "the limit");
}

}  // namespace omnizarr
