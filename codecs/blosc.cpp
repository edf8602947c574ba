// https://zarr-specs.readthedocs.io/en/latest/v3/codecs/blosc/
// Stored form: one c-blosc frame. Its header is all that decoding needs, so every setting is a
// hint.
#include <blosc.h>

#include <array>
#include <limits>

#include "codecs/registry.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t header_size = BLOSC_MIN_HEADER_LENGTH;
constexpr std::size_t decoded_size_offset = 4;
constexpr std::size_t frame_size_offset = 12;
constexpr std::int64_t largest_int = std::numeric_limits<int>::max();

struct BloscSettings {
  std::string compressor;
  int level = 0;
  int shuffle = 0;
  std::size_t type_size = 1;
  std::size_t block_size = 0;
};

class Blosc final : public BytesCodec {
 public:
  explicit Blosc(BloscSettings settings) : settings_(std::move(settings)) {}

  Bytes encode(Bytes in, CodecContext& context) const override {
    if (in.size() > BLOSC_MAX_BUFFERSIZE) {
      fail(Errc::limit_exceeded, "{} bytes exceed its limit of 2 GiB; use smaller chunks",
           in.size());
    }
    Buffer out = context.allocate(in.size() + BLOSC_MAX_OVERHEAD);
    const int size = blosc_compress_ctx(settings_.level, settings_.shuffle, settings_.type_size,
                                        in.size(), in.data(), out.data(), out.size(),
                                        settings_.compressor.c_str(), settings_.block_size, 1);
    if (size <= 0) fail(Errc::unsupported, "c-blosc cannot compress with {}", settings_.compressor);
    out.truncate(static_cast<std::size_t>(size));
    return out;
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    const Bytes frame = frame_of(in, CodecCall::of(context).chunk);
    const auto size = load_le<std::uint32_t>(frame.data() + decoded_size_offset);
    require_decoded_size(size, context.decoded_size());
    std::size_t validated = 0;
    if (blosc_cbuffer_validate(frame.data(), frame.size(), &validated) != 0) {
      fail(Errc::corrupt_data, "the frame's header is not valid");
    }
    Buffer out = context.allocate(size);
    if (blosc_decompress_ctx(frame.data(), out.data(), size, 1) != static_cast<int>(size)) {
      fail(Errc::corrupt_data, "the frame does not decode to the {} bytes that it states", size);
    }
    return out;
  }

 private:
  static Bytes frame_of(const Bytes& in, const ChunkContext& chunk) {
    if (in.size() < header_size) {
      fail(Errc::corrupt_data, "{} bytes cannot hold a 16-byte header", in.size());
    }
    if (const auto version = static_cast<int>(in.data()[0]); version != BLOSC_VERSION_FORMAT) {
      fail(Errc::corrupt_data, "found format version {}, expected {}", version,
           BLOSC_VERSION_FORMAT);
    }
    const auto size = load_le<std::uint32_t>(in.data() + frame_size_offset);
    if (size > in.size() || size < header_size) {
      fail(Errc::corrupt_data, "found {} bytes, but the header states {}", in.size(), size);
    }
    if (size < in.size()) {
      chunk.tolerate(QuirkId::blosc_trailing_bytes,
                     fmt::format("{} bytes follow the Blosc frame", in.size() - size));
    }
    return in.first(size);
  }

  BloscSettings settings_;
};

/// Takes v2's numbers, v3's names and GDAL's names; each dialect has its own, and writes that.
int read_shuffle(CodecSetup& setup) {
  constexpr auto v3_names = std::to_array<std::string_view>({"noshuffle", "shuffle", "bitshuffle"});
  constexpr auto gdal_names = std::to_array<std::string_view>({"NONE", "BYTE", "BIT"});
  const bool is_v3 = setup.dialect == Dialect::v3;
  const JsonCursor setting = Settings::unquoted(setup.settings.take("shuffle"));
  int mode = setup.item_size == 1 ? BLOSC_BITSHUFFLE : BLOSC_SHUFFLE;
  bool as_number = setting.is_integer() && setting.number() == -1;
  bool as_name = false;
  if (!setting.exists()) mode = BLOSC_SHUFFLE;
  for (int candidate = 0; candidate < 3; ++candidate) {
    const auto position = static_cast<std::size_t>(candidate);
    const bool numbered = setting.is_integer() && setting.number() == candidate;
    const bool named = setting.is(v3_names.at(position));
    if (numbered || named || setting.is(gdal_names.at(position))) mode = candidate;
    as_number |= numbered;
    as_name |= named;
  }
  if (!(setup.environment.completing ? as_name || as_number : is_v3 ? as_name : as_number)) {
    setup.settings.odd_hint(setting,
                            is_v3 ? R"("noshuffle", "shuffle" or "bitshuffle")" : "0, 1, 2 or -1");
  }
  setup.settings.record("shuffle", is_v3 ? quote_json(v3_names.at(static_cast<std::size_t>(mode)))
                                         : std::to_string(mode));
  return mode;
}

}  // namespace

AnyCodec make_blosc(CodecSetup& setup) {
  Settings& settings = setup.settings;
  const Settings::Choices compressors = {"lz4", "lz4hc", "blosclz", "zstd", "snappy", "zlib"};
  BloscSettings blosc{
      .compressor = std::string(compressors.begin()[settings.choice_hint("cname", compressors, 0)]),
      .level = static_cast<int>(settings.integer_hint("clevel", 0, 9, 5)),
      .shuffle = read_shuffle(setup),
      .type_size = setup.item_size};
  if (setup.dialect == Dialect::v3) {
    if (blosc.shuffle != BLOSC_NOSHUFFLE) {
      blosc.type_size = static_cast<std::size_t>(settings.integer_hint(
          "typesize", 1, largest_int, static_cast<std::int64_t>(setup.item_size)));
    } else if (const JsonCursor unused = settings.take("typesize");
               unused.is_integer() && unused.number() >= 1 && unused.number() <= largest_int) {
      blosc.type_size = static_cast<std::size_t>(unused.number());
    }
    settings.record("typesize", std::to_string(blosc.type_size));
  }
  // The spec does not say that `blocksize` is required, and tensorstore takes it as optional.
  if (settings.peek("blocksize").exists()) {
    blosc.block_size =
        static_cast<std::size_t>(settings.integer_hint("blocksize", 0, largest_int, 0));
  }
  settings.record("blocksize", std::to_string(blosc.block_size));
  return std::make_shared<const Blosc>(std::move(blosc));
}

}  // namespace omnizarr
