// The targets whose input is a whole store. They differ in their seeds and in what they mutate.
#include <algorithm>

#include "tests/fuzz/archive.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tests/fuzz/store_checks.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/zip/zip_store.hpp"

namespace omnizarr::fuzz {
namespace {

/// Accepts any checksum, so that a mutated shard index gets past the check.
class UncheckedCrc32c final : public BytesCodec {
 public:
  SizeBound encoded_size(SizeBound decoded) const override { return decoded.plus(4); }
  Bytes encode(Bytes in, CodecContext& /*context*/) const override {
    return Bytes(std::string(in.text()) + "crc!");
  }
  Bytes decode(Bytes in, CodecContext& /*context*/) const override {
    return in.first(in.size() - in.last(4).size());
  }
};

void check_archive(std::string_view input, const StoreChecks& checks) {
  const std::shared_ptr<Store> store = memory_store();
  for (const auto& file : unpack(input)) {
    succeeds([&] { store->set("store/" + file.first, Bytes(file.second)); });
  }
  Random random = random_for(input);
  check_store(store, "store", checks, random);
}

void run_metadata(std::string_view input) { check_archive(input, {.thorough = true}); }
void run_chunks(std::string_view input) { check_archive(input, {}); }

void run_shards(std::string_view input) {
  StoreChecks checks{.thorough = true};
  checks.options.codecs["crc32c"] = [](const auto&) { return std::make_shared<UncheckedCrc32c>(); };
  check_archive(input, checks);
}

void run_zip(std::string_view input) {
  Random random = random_for(input);
  // A remote file with this much ahead of the archive counts as large, and is checked selectively.
  const bool is_remote = below(random, 2) == 0;
  const Bytes file(std::string(is_remote ? zip_tail_bytes : 0, '\0').append(input));
  std::shared_ptr<ZipStore> store;
  if (!succeeds([&] { store = read_zip(Blob::of(file), "a.zip", is_remote ? 1 : 0); })) return;
  const auto check_key = [&](const std::string& key, std::uint64_t size) {
    require(succeeds([&] { require_key(key); }), "a listed key stays within the store", key);
    succeeds([&] {
      // The library checks a value's size against a limit before reading it, and so does this test.
      if (size > (1 << 20)) return;
      require(store->get(key).value().size() == size, "a value has the size that is listed", key);
    });
    return true;
  };
  const bool is_listed = succeeds([&] { walk_keys(*store, "", check_key); });
  const bool is_sound = store->faults("").empty();
  require(is_listed || !is_sound, "a file whose headers agree can be listed");
  check_store(store, "", {}, random);
}

/// The stores with one of `words` in a document, each cut down to its first `chunks` chunks.
Seeds stores_with(const Samples& samples, std::initializer_list<std::string_view> words,
                  std::size_t chunks) {
  Seeds seeds;
  for (Files files : samples.stores) {
    bool is_wanted = false;
    std::size_t seen = 0;
    std::erase_if(files, [&](const auto& file) {
      if (!is_document(file.first)) return ++seen > chunks;
      is_wanted |= std::ranges::any_of(
          words, [&](auto word) { return file.second.find(word) != std::string::npos; });
      return false;
    });
    if (is_wanted && (seen != 0 || std::ranges::count(words, "") != 0))
      seeds.push_back(pack(files));
  }
  return seeds;
}

/// The fixtures have no block in Java's LZ4 framing, and none that states its count of elements.
Seeds n5_seeds(const Samples& samples) {
  using namespace std::string_literals;
  Seeds seeds = stores_with(samples, {"blockSize"}, 2);
  const std::string empty_frame = "LZ4Block\x10"s + std::string(12, '\0');
  const std::string frame = "LZ4Block\x10\4\0\0\0\4\0\0\0\xf2\xe7\x75\x04"s + "abcd";
  seeds.push_back(pack({{"attributes.json", R"({"dimensions": [4], "blockSize": [4],
                           "dataType": "uint8", "compression": {"type": "lz4"}})"},
                        {"0", "\0\1\0\1\0\0\0\4\0\0\0\4"s + frame + empty_frame}}));
  seeds.push_back(pack({{"attributes.json", R"({"dimensions": [3], "blockSize": [3],
                           "dataType": "string", "compression": {"type": "raw"}})"},
                        {"0", "\0\1\0\1\0\0\0\2\0\0\0\4"s + "ab\0\0"s}}));
  return seeds;
}

/// No fixture has the codecs that are only read. The libraries of images have fuzzers of their own.
Seeds read_only_seeds(const Samples& samples) {
  using namespace std::string_literals;
  Seeds seeds = stores_with(samples, {"conditional", "n5_default"}, 1);
  const auto add = [&](const std::string& dtype, const std::string& codec,
                       const std::string& chunk) {
    seeds.push_back(pack({{".zarray", R"({"zarr_format": 2, "shape": [2], "chunks": [2],
                             "order": "C", "fill_value": 0, "compressor": null, "dtype": ")" +
                                          dtype + R"(", "filters": [{"id": )" + codec + "}]}"},
                          {"0", chunk}}));
  };
  add("|O", R"("json2")", R"(["a",{"b":[NaN]},"|O",[2]])");
  add("<i2", R"("json2")", R"([1,2,"<i2",[2]])");
  add("|O", R"("msgpack2")", "\x94\xa1x\x81\xa1y\x01\xa2|O\x91\x02");
  add("|O", R"("vlen-array", "dtype": ">u2")", "\2\0\0\0\2\0\0\0xy\0\0\0\0"s);
  add("|u1", R"("base64")", "YWI=");
  add("|u1", R"("jenkins_lookup3")", "abcdef");
  add("|u1", R"("imagecodecs_lz4")", " ab");
  add("|u1", R"("imagecodecs_deflate", "raw": true)", "\1\2\0\xfd\xffxy"s);
  return seeds;
}

template <std::size_t percent_documents>
void mutate_store(std::string& input, std::string_view donor, Random& random) {
  mutate_archive(input, donor, random, percent_documents);
}

}  // namespace

const Target metadata_target{"metadata", run_metadata,
                             [](const Samples& all) { return stores_with(all, {""}, 1); },
                             mutate_store<100>};

const Target shard_target{"shard", run_shards,
                          [](const Samples& all) { return stores_with(all, {"sharding"}, 1); },
                          mutate_store<15>};

const Target n5_target{"n5", run_chunks, n5_seeds, mutate_store<25>};

const Target vlen_target{"vlen", run_chunks,
                         [](const Samples& all) {
                           return stores_with(all, {"vlen-", "|O"}, 1);
                         },
                         mutate_store<15>};

const Target codecs_target{"codecs", run_chunks,
                           [](const Samples& all) {
                             return stores_with(
                                 all,
                                 {R"("id")", "numcodecs.", "blosc", "gzip", "zstd", "crc32c", "zfp",
                                  "packbits", "cast_value", "scale_offset", "bitround", "reshape"},
                                 1);
                           },
                           mutate_store<30>};

const Target read_only_target{"read-only", run_chunks, read_only_seeds, mutate_store<25>};

const Target zip_target{"zip", run_zip, [](const Samples& all) { return all.zip_files; },
                        mutate_binary};

}  // namespace omnizarr::fuzz
