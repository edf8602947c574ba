// The compressors of https://github.com/cgohlke/imagecodecs that are others' streams under names of
// its own. Most have a built-in decoder; three are framings that numcodecs lacks.
#include <lz4.h>
#include <lz4frame.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "codecs/decode_stream.hpp"
#include "codecs/read_only.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// The built-in codec with its default settings, which decodes whatever they were.
AnyCodec with_default_settings(AnyCodec (*make)(CodecSetup&), const CodecSetup& setup,
                               Dialect dialect = Dialect::v2) {
  Settings none(JsonCursor::parse("{}"), false);
  CodecSetup defaults{none,           setup.environment, dialect,        setup.shape,
                      setup.elements, setup.items,       setup.item_size};
  return make(defaults);
}

/// A deflate stream of RFC 1951, without a wrapper.
class BareDeflateStream final : public DecodeStream {
 public:
  explicit BareDeflateStream(const Bytes& in) : rest_(in.span()) {
    if (inflateInit2(&state_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  BareDeflateStream(const BareDeflateStream&) = delete;
  BareDeflateStream& operator=(const BareDeflateStream&) = delete;
  ~BareDeflateStream() override { inflateEnd(&state_); }

  std::size_t read(std::span<std::byte> out) override {
    constexpr std::size_t most = std::size_t{1} << 30;  // zlib counts bytes in 32 bits.
    std::span<std::byte> room = out;
    while (!room.empty() && !has_ended_) {
      state_.next_in = reinterpret_cast<const Bytef*>(rest_.data());
      const uInt offered = state_.avail_in = static_cast<uInt>(std::min(rest_.size(), most));
      state_.next_out = reinterpret_cast<Bytef*>(room.data());
      const uInt space = state_.avail_out = static_cast<uInt>(std::min(room.size(), most));
      const int result = inflate(&state_, Z_NO_FLUSH);
      if (result == Z_MEM_ERROR) throw std::bad_alloc();
      if (result != Z_OK && result != Z_STREAM_END)
        fail(Errc::corrupt_data, "not a valid deflate stream, or it is cut short");
      rest_ = rest_.subspan(offered - state_.avail_in);
      room = room.subspan(space - state_.avail_out);
      has_ended_ = result == Z_STREAM_END;
    }
    if (has_ended_ && !rest_.empty())
      fail(Errc::corrupt_data, "{} bytes follow the end of the stream", rest_.size());
    return out.size() - room.size();
  }

 private:
  z_stream state_{};
  std::span<const std::byte> rest_;
  bool has_ended_ = false;
};

/// https://github.com/lz4/lz4/blob/dev/doc/lz4_Frame_format.md
class Lz4FrameStream final : public DecodeStream {
 public:
  explicit Lz4FrameStream(const Bytes& in) : rest_(in.span()) {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&state_, LZ4F_VERSION)) != 0)
      throw std::bad_alloc();
  }
  Lz4FrameStream(const Lz4FrameStream&) = delete;
  Lz4FrameStream& operator=(const Lz4FrameStream&) = delete;
  ~Lz4FrameStream() override { LZ4F_freeDecompressionContext(state_); }

  std::size_t read(std::span<std::byte> out) override {
    std::span<std::byte> room = out;
    while (!room.empty() && (within_frame_ || !rest_.empty())) {
      std::size_t made = room.size();
      std::size_t used = rest_.size();
      const std::size_t result =
          LZ4F_decompress(state_, room.data(), &made, rest_.data(), &used, nullptr);
      if (LZ4F_isError(result) != 0)
        fail(Errc::corrupt_data, "not a valid frame: {}", LZ4F_getErrorName(result));
      within_frame_ = result != 0;
      if (within_frame_ && made + used == 0) fail(Errc::corrupt_data, "the frame is cut short");
      rest_ = rest_.subspan(used);
      room = room.subspan(made);
    }
    return out.size() - room.size();
  }

 private:
  LZ4F_dctx* state_ = nullptr;
  std::span<const std::byte> rest_;
  bool within_frame_ = true;
};

template <class Stream>
class DrainingDecoder final : public BytesDecoder {
 public:
  Bytes decode(Bytes in, CodecContext& context) const override {
    Stream stream(in);
    return drain(stream, context);
  }
};

/// One LZ4 block, which does not state its size.
class BareLz4Block final : public BytesDecoder {
 public:
  Bytes decode(Bytes in, CodecContext& context) const override {
    constexpr std::uint64_t best_ratio = 255;
    Buffer out = context.allocate(std::min<std::uint64_t>(
        {context.decoded_size().max, best_ratio * in.size(), LZ4_MAX_INPUT_SIZE}));
    const int size =
        in.size() > LZ4_MAX_INPUT_SIZE
            ? -1
            : LZ4_decompress_safe(in.text().data(), reinterpret_cast<char*>(out.data()),
                                  static_cast<int>(in.size()), static_cast<int>(out.size()));
    if (size < 0) {
      fail(Errc::corrupt_data, "the {} bytes found are not a block of at most {} bytes of data",
           in.size(), context.decoded_size().max);
    }
    out.truncate(static_cast<std::size_t>(size));
    return out;
  }
};

}  // namespace

AnyCodec make_imagecodecs_blosc(CodecSetup& setup) {
  keep_settings(setup.settings,
                {"level", "compressor", "shuffle", "typesize", "blocksize", "numthreads"});
  return with_default_settings(make_blosc, setup);
}

AnyCodec make_imagecodecs_bz2(CodecSetup& setup) {
  keep_settings(setup.settings, {"level"});
  return with_default_settings(make_bz2, setup);
}

AnyCodec make_imagecodecs_deflate(CodecSetup& setup) {
  keep_settings(setup.settings, {"level"});
  if (flag_setting(setup.settings, "raw"))
    return std::make_shared<const DrainingDecoder<BareDeflateStream>>();
  return with_default_settings(make_zlib, setup);
}

AnyCodec make_imagecodecs_lz4(CodecSetup& setup) {
  keep_settings(setup.settings, {"level", "hc"});
  if (flag_setting(setup.settings, "header")) return with_default_settings(make_lz4, setup);
  return std::make_shared<const BareLz4Block>();
}

AnyCodec make_imagecodecs_lz4f(CodecSetup& setup) {
  keep_settings(setup.settings, {"level", "blocksizeid", "contentchecksum", "blockchecksum"});
  return std::make_shared<const DrainingDecoder<Lz4FrameStream>>();
}

AnyCodec make_imagecodecs_lzma(CodecSetup& setup) {
  keep_settings(setup.settings, {"level", "check"});
  return with_default_settings(make_lzma, setup);
}

AnyCodec make_imagecodecs_zfp(CodecSetup& setup) {
  keep_settings(setup.settings, {"shape", "dtype", "strides", "level", "mode", "execution",
                                 "chunksize", "numthreads"});
  if (!flag_setting(setup.settings, "header", true))
    fail(Errc::unsupported, "a zfp stream of imagecodecs is read only if it has its header");
  return with_default_settings(make_zfpy, setup, setup.dialect);
}

AnyCodec make_imagecodecs_zopfli(CodecSetup& setup) {
  keep_settings(setup.settings, {"level", "blocksplitting", "blocksplittingmax"});
  // The numbers of ZopfliFormat stand for gzip, zlib and no wrapper.
  const JsonCursor setting = setting_or_none(setup.settings, "format");
  const std::int64_t format = setting.exists() ? setting.integer(0, 2) : 1;
  if (format == 2) return std::make_shared<const DrainingDecoder<BareDeflateStream>>();
  return with_default_settings(format == 0 ? make_gzip : make_zlib, setup);
}

AnyCodec make_imagecodecs_zstd(CodecSetup& setup) {
  keep_settings(setup.settings, {"level"});
  return with_default_settings(make_zstd, setup);
}

}  // namespace omnizarr
