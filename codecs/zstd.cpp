// https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/zstd
// Written as one frame that states its size; anything that RFC 8878 allows is read.
#include <zstd.h>
#include <zstd_errors.h>

#include "codecs/decode_stream.hpp"
#include "codecs/registry.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

template <class State>
State* allocated(State* state) {
  if (state == nullptr) throw std::bad_alloc();
  return state;
}

ZSTD_CCtx* compressor() {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state(
      allocated(ZSTD_createCCtx()), ZSTD_freeCCtx);
  return state.get();
}

ZSTD_DCtx* decompressor() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state(
      allocated(ZSTD_createDCtx()), ZSTD_freeDCtx);
  ZSTD_DCtx_reset(state.get(), ZSTD_reset_session_only);
  return state.get();
}

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) == 0) return result;
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
  if (ZSTD_getErrorCode(result) == ZSTD_error_srcSize_wrong) {
    fail(Errc::corrupt_data, "the stream is cut short, or bytes follow it; expected whole frames");
  }
  fail(Errc::corrupt_data, "not a valid stream: {}", ZSTD_getErrorName(result));
}

class ZstdStream final : public DecodeStream {
 public:
  explicit ZstdStream(const Bytes& in) : in_{in.data(), in.size(), 0} {}

  std::size_t read(std::span<std::byte> out) override {
    ZSTD_outBuffer room{out.data(), out.size(), 0};
    while (room.pos < room.size && (within_frame_ || in_.pos < in_.size)) {
      const std::size_t before = in_.pos + room.pos;
      within_frame_ = checked(ZSTD_decompressStream(state_, &room, &in_)) != 0;
      if (within_frame_ && in_.pos + room.pos == before) {
        fail(Errc::corrupt_data, "the stream ends within a frame, after {} bytes", in_.size);
      }
    }
    return room.pos;
  }

 private:
  ZSTD_DCtx* state_ = decompressor();
  ZSTD_inBuffer in_;
  bool within_frame_ = true;
};

class Zstd final : public BytesCodec {
 public:
  Zstd(int level, bool checksum) : level_(level), checksum_(checksum) {}

  Bytes encode(Bytes in, CodecContext& context) const override {
    ZSTD_CCtx* state = compressor();
    ZSTD_CCtx_reset(state, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(state, ZSTD_c_compressionLevel, level_);
    ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, checksum_ ? 1 : 0);
    Buffer out = context.allocate(ZSTD_compressBound(in.size()));
    out.truncate(checked(ZSTD_compress2(state, out.data(), out.size(), in.data(), in.size())));
    return out;
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    const SizeBound bound = context.decoded_size();
    const std::uint64_t claimed = ZSTD_getFrameContentSize(in.data(), in.size());
    const bool has_claim = claimed < ZSTD_CONTENTSIZE_ERROR;
    if (has_claim && claimed > bound.max) require_decoded_size(claimed, bound);
    if (!bound.exact && !(has_claim && is_plausible(claimed, in))) {
      ZstdStream stream(in);
      return drain(stream, context);
    }
    Buffer out = context.allocate(bound.exact ? bound.max : claimed);
    const std::size_t size =
        ZSTD_decompressDCtx(decompressor(), out.data(), out.size(), in.data(), in.size());
    if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) {
      fail(Errc::corrupt_data, "found more than the {} bytes of data expected", out.size());
    }
    out.truncate(checked(size));
    return out;
  }

 private:
  /// Whether memory may be sized by the header: it speaks for all of `in`, and claims no huge
  /// ratio.
  static bool is_plausible(std::uint64_t claimed, const Bytes& in) {
    return claimed / 256 <= in.size() &&
           ZSTD_findFrameCompressedSize(in.data(), in.size()) == in.size();
  }

  int level_;
  bool checksum_;
};

}  // namespace

AnyCodec make_zstd(CodecSetup& setup) {
  Settings& settings = setup.settings;
  const auto level = static_cast<int>(settings.integer_hint("level", -131072, 22, 0));
  // Several v2 readers refuse `checksum`, so there it is honoured but stays an unknown setting.
  const bool is_v2 = setup.dialect == Dialect::v2;
  const JsonCursor flag = is_v2 ? settings.peek("checksum") : settings.take("checksum");
  const bool checksum = flag.is_bool() && flag.boolean();
  if (!is_v2) {
    if (flag.exists() && !flag.is_bool()) settings.odd_hint(flag, "true or false");
    settings.record("checksum", checksum ? "true" : "false");
  }
  return std::make_shared<const Zstd>(level, checksum);
}

}  // namespace omnizarr
