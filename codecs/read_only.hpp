// The codecs that omnizarr decodes and never encodes, because few implementations read them.
#pragma once

#include <initializer_list>
#include <string_view>

#include "codecs/chain.hpp"

namespace omnizarr {

/// Works like find_builtin_codec, which finds only the codecs that can be written.
const BuiltinCodec* find_read_only_codec(std::string_view name, Dialect dialect);
/// `name` is as any format spells it.
bool is_read_only_codec(std::string_view name);

/// Throws Errc::unsupported, and names the way out.
[[noreturn]] void refuse_to_encode();
/// Throws Errc::unsupported if the chain, or a chain within its shards, has a read-only codec.
void require_encoders(const CodecChain& codecs, const ContextOptions& options);

class BytesDecoder : public BytesCodec {
 public:
  Bytes encode(Bytes /*in*/, CodecContext& /*context*/) const final { refuse_to_encode(); }
};

class Deserializer : public Serializer {
 public:
  Bytes encode(const Block& /*decoded*/, const ChunkContext& /*chunk*/) const final {
    refuse_to_encode();
  }
};

/// Accepts settings that decoding does not need, and records those that are not null.
void keep_settings(Settings& settings, std::initializer_list<std::string_view> names);
/// A setting that Python's writers give as null when it has its default. It is recorded otherwise.
JsonCursor setting_or_none(Settings& settings, std::string_view name);
/// Such a setting that is true or false.
bool flag_setting(Settings& settings, std::string_view name, bool fallback = false);

/// Whether the v2 codec `id` stores the shape of the chunk along with its elements.
bool stores_chunk_shape(std::string_view id);

AnyCodec make_base64(CodecSetup& setup);
AnyCodec make_blosc2(CodecSetup& setup);
AnyCodec make_conditional(CodecSetup& setup);
AnyCodec make_imagecodecs_blosc(CodecSetup& setup);
AnyCodec make_imagecodecs_bz2(CodecSetup& setup);
AnyCodec make_imagecodecs_deflate(CodecSetup& setup);
AnyCodec make_imagecodecs_lz4(CodecSetup& setup);
AnyCodec make_imagecodecs_lz4f(CodecSetup& setup);
AnyCodec make_imagecodecs_lzma(CodecSetup& setup);
AnyCodec make_imagecodecs_zfp(CodecSetup& setup);
AnyCodec make_imagecodecs_zopfli(CodecSetup& setup);
AnyCodec make_imagecodecs_zstd(CodecSetup& setup);
AnyCodec make_jenkins_lookup3(CodecSetup& setup);
AnyCodec make_jpeg(CodecSetup& setup);
AnyCodec make_jpeg2000(CodecSetup& setup);
AnyCodec make_jpegxl(CodecSetup& setup);
AnyCodec make_json2(CodecSetup& setup);
AnyCodec make_msgpack2(CodecSetup& setup);
AnyCodec make_n5_default(CodecSetup& setup);
AnyCodec make_png(CodecSetup& setup);
AnyCodec make_vlen_array(CodecSetup& setup);

}  // namespace omnizarr
