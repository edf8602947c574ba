// Codecs that a program registers in ContextOptions::chunk_codecs.
#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// Adds 1000 to each int16, and gives a flat array of int32.
struct Widening : ArrayToArrayCodec {
  std::optional<std::string> fill;

  DataType encoded_type(const DataType& /*decoded*/) const override {
    return DataType::of<std::int32_t>();
  }
  Shape encoded_shape(const Shape& shape) const override { return {element_count(shape)}; }
  std::optional<std::string> encoded_fill_value() const override { return fill; }
  void encode(const ConstArrayView& in, const ArrayView& out) const override {
    const auto* from = static_cast<const std::int16_t*>(in.data);
    std::transform(from, from + out.shape.at(0), static_cast<std::int32_t*>(out.data),
                   [](int value) { return value + 1000; });
  }
  void decode(const ConstArrayView& in, const ArrayView& out) const override {
    const auto* from = static_cast<const std::int32_t*>(in.data);
    std::transform(from, from + in.shape.at(0), static_cast<std::int16_t*>(out.data),
                   [](int value) { return value - 1000; });
  }
};

/// Stores the elements as they are in memory.
struct Verbatim : ArrayToBytesCodec {
  SizeBound bound{1000, false};
  bool throws = false;

  SizeBound encoded_size(const Shape& /*shape*/) const override { return bound; }
  Bytes encode(const ConstArrayView& in) const override {
    if (throws) throw std::runtime_error("out of ink");
    return Bytes::borrow(
        {static_cast<const std::byte*>(in.data), element_count(in.shape) * in.data_type.size()});
  }
  void decode(Bytes in, const ArrayView& out) const override {
    if (throws || in.size() != element_count(out.shape) * out.data_type.size())
      throw std::runtime_error("smudged");
    std::memcpy(out.data, in.data(), in.size());
  }
};

struct ReversedText final : ArrayToArrayCodec {
  void encode(const ConstArrayView& in, const ArrayView& out) const override {
    for (std::size_t i = 0; i < element_count(in.shape); ++i) {
      const std::string& text = static_cast<const std::string*>(in.data)[i];
      static_cast<std::string*>(out.data)[i].assign(text.rbegin(), text.rend());
    }
  }
  void decode(const ConstArrayView& in, const ArrayView& out) const override { encode(in, out); }
};

struct Unchanged final : BytesCodec {
  Bytes encode(Bytes in, CodecContext& /*context*/) const override { return in; }
  Bytes decode(Bytes in, CodecContext& /*context*/) const override { return in; }
};

/// A context with the codecs above, which a test may adjust.
struct CodecKit {
  std::shared_ptr<Widening> widening = std::make_shared<Widening>();
  std::shared_ptr<Verbatim> verbatim = std::make_shared<Verbatim>();
  std::map<std::string, ChunkSpec> told;
  Context context;
  std::vector<std::int16_t> values = std::vector<std::int16_t>(35);

  explicit CodecKit(std::uint64_t cache_bytes = 0) {
    ContextOptions options{.threads = 1, .cache_bytes = cache_bytes};
    const auto add = [&](const std::string& name, const ChunkCodec& codec) {
      options.chunk_codecs[name] = [this, name, codec](const auto& /*settings*/,
                                                       const ChunkSpec& spec) {
        told[name] = spec;
        return codec;
      };
    };
    add("widen", widening);
    add("verbatim", verbatim);
    add("reverse", std::make_shared<ReversedText>());
    add("same", std::make_shared<Unchanged>());
    add("null", std::shared_ptr<const ArrayToBytesCodec>());
    context = Context(options);
    std::iota(values.begin(), values.end(), std::int16_t{-5});
  }

  Array written(ArrayOptions options, const std::string& path = "") const {
    options.shape = {5, 7};
    options.data_type = DataType::of<std::int16_t>();
    options.chunks = {2, 4};
    options.fill_value = 7;
    options.context = context;
    const Array array =
        path.empty() ? create_array(memory_store(), "", options) : create_array(path, options);
    array.write({}, std::span(values));
    return array;
  }
};

TEST_CASE("a user's codecs of each kind work in v2, in v3, in shards and with the cache") {
  const std::vector<ArrayOptions> layouts{
      {.codecs = {"widen"}},
      {.codecs = {"transpose", "widen", "verbatim", "same", "blosc"}},
      {.shards = {4, 8}, .codecs = {"widen", "verbatim", "crc32c"}},
      {.codecs = {"widen", "sharding_indexed:chunk_shape=[4],codecs=[\"verbatim\"]"}},
      {.codecs = {"widen", "verbatim"}, .format = Format::v2},
      {.codecs = {"delta", "widen", "same", "zlib"}, .format = Format::v2},
      {.codecs = {"transpose", "bytes:endian=big", "widen"}, .format = Format::v2}};
  for (const std::uint64_t cache_bytes : {0, 1 << 20}) {
    for (const ArrayOptions& options : layouts) {
      INFO(options.codecs.back());
      CodecKit kit(cache_bytes);
      const Array array = kit.written(options);
      CHECK(std::ranges::equal(array.read<std::int16_t>(), kit.values));
      array.write({range(1, 3), 4}, std::span(kit.values).first(2));
      CHECK(array.read<double>({2, range(3, 5)}, {.cast = Cast::exact})[1] == -4);
      CHECK(array.read<std::int16_t>({2, 5})[0] == 14);
    }
  }
}

TEST_CASE("a factory is told of the chunks that reach its codec") {
  for (const Format format : {Format::v2, Format::v3}) {
    CodecKit kit;
    kit.widening->fill = testing::from_hex("ef030000");
    const Array array =
        kit.written({.codecs = {"transpose", "widen", "verbatim"}, .format = format});
    CHECK(kit.told["widen"].data_type.name() == "int16");
    CHECK(kit.told["widen"].shape == Shape{4, 2});
    CHECK(kit.told["widen"].fill_value == testing::from_hex("0700"));
    CHECK(kit.told["verbatim"].data_type.name() == "int32");
    CHECK(kit.told["verbatim"].shape == Shape{8});
    CHECK(kit.told["verbatim"].fill_value == kit.widening->fill);
    CHECK(testing::to_hex(array.read_encoded_chunk({0, 0})->first(8).text()) == "e3030000ea030000");
    kit.written({.codecs = {"same"}, .format = format});
    CHECK(kit.told["same"].data_type.name() == "int16");
    CHECK(kit.told["same"].shape == Shape{2, 4});
  }
}

TEST_CASE("a user's codec gets variable-length elements as std::string") {
  const CodecKit kit;
  const Array array = create_array(memory_store(), "",
                                   {.shape = {2},
                                    .data_type = DataType::of<std::string>(),
                                    .codecs = {"reverse"},
                                    .context = kit.context});
  const std::vector<std::string> texts{"a string that is too long to be stored inline", "ab"};
  array.write({}, std::span(texts));
  CHECK(array.read_encoded_chunk({0})->text().ends_with("ba"));
  CHECK(std::ranges::equal(array.read<std::string>(), texts));
}

TEST_CASE("a user's codec that throws or breaks its contract gives an error with its name") {
  for (const Format format : {Format::v2, Format::v3}) {
    const CodecKit kit;
    const auto written = [&](std::vector<std::string> codecs) {
      return kit.written({.codecs = std::move(codecs), .format = format});
    };
    const Array array = written({"verbatim"});
    kit.verbatim->throws = true;
    CHECK_ERROR(array.read<std::int16_t>(), Errc::corrupt_data, "verbatim: smudged");
    CHECK_ERROR(written({"verbatim"}), Errc::invalid_argument, "verbatim: out of ink");
    kit.verbatim->throws = false;
    kit.verbatim->bound = {15, true};
    CHECK_ERROR(written({"verbatim"}), Errc::invalid_argument, "made 16 bytes");
    CHECK_ERROR(array.read<std::int16_t>(), Errc::corrupt_data, "found 16 bytes");
    CHECK_ERROR(written({"null"}), Errc::invalid_argument, "made no codec");
    CHECK_ERROR(written({"zstd", "widen"}), Errc::invalid_argument, "widen takes an array");
    kit.widening->fill = "x";
    CHECK_ERROR(written({"widen"}), Errc::invalid_argument, "has 1 bytes, but int32 has 4");
  }
}

TEST_CASE("convert reads a user's codecs, and keeps them on request") {
  const testing::TempDir dir;
  const CodecKit kit;
  kit.written({.codecs = {"bytes:endian=big", "widen", "verbatim"}, .format = Format::v2},
              dir / "old");
  ConvertOptions options{.format = Format::v3, .context = kit.context};
  convert(dir / "old", dir / "portable", options);
  CHECK(std::ranges::equal(open_array(dir / "portable").read<std::int16_t>(), kit.values));
  options.keep_codecs = true;
  convert(dir / "old", dir / "kept", options);
  CHECK_ERROR(open_array(dir / "kept"), Errc::unsupported, "widen");
  options.format = Format::v2;
  options.chunks = {3, 3};
  convert(dir / "kept", dir / "back", options);
  CHECK(std::ranges::equal(open_array(dir / "back", {.context = kit.context}).read<std::int16_t>(),
                           kit.values));
}

}  // namespace
}  // namespace omnizarr
