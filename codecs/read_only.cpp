#include "codecs/read_only.hpp"

#include <algorithm>
#include <array>

#include "codecs/sharding.hpp"
#include "codecs/user_codecs.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

/// A compressor of imagecodecs, which has one name in both formats.
constexpr BuiltinCodec of_imagecodecs(std::string_view name, AnyCodec (*make)(CodecSetup&)) {
  return {name, name, make, true};
}

constexpr auto read_only_codecs = std::to_array<BuiltinCodec>({
    {"conditional", "", make_conditional, true},
    {"n5_default", "", make_n5_default, true},
    {"", "json2", make_json2, true},
    {"", "msgpack2", make_msgpack2, true},
    {"", "vlen-array", make_vlen_array},
    {"", "base64", make_base64, true},
    {"", "jenkins_lookup3", make_jenkins_lookup3},
    {"", "blosc2", make_blosc2, true},
    of_imagecodecs("imagecodecs_blosc", make_imagecodecs_blosc),
    of_imagecodecs("imagecodecs_blosc2", make_blosc2),
    of_imagecodecs("imagecodecs_bz2", make_imagecodecs_bz2),
    of_imagecodecs("imagecodecs_deflate", make_imagecodecs_deflate),
    of_imagecodecs("imagecodecs_jpeg", make_jpeg),
    of_imagecodecs("imagecodecs_jpeg2k", make_jpeg2000),
    of_imagecodecs("imagecodecs_jpegxl", make_jpegxl),
    of_imagecodecs("imagecodecs_lz4", make_imagecodecs_lz4),
    of_imagecodecs("imagecodecs_lz4f", make_imagecodecs_lz4f),
    of_imagecodecs("imagecodecs_lzma", make_imagecodecs_lzma),
    of_imagecodecs("imagecodecs_png", make_png),
    of_imagecodecs("imagecodecs_spng", make_png),
    of_imagecodecs("imagecodecs_zfp", make_imagecodecs_zfp),
    of_imagecodecs("imagecodecs_zlib", make_imagecodecs_deflate),
    of_imagecodecs("imagecodecs_zlibng", make_imagecodecs_deflate),
    of_imagecodecs("imagecodecs_zopfli", make_imagecodecs_zopfli),
    of_imagecodecs("imagecodecs_zstd", make_imagecodecs_zstd),
});

}  // namespace

const BuiltinCodec* find_read_only_codec(std::string_view name, Dialect dialect) {
  const auto spelling = dialect == Dialect::v3 ? &BuiltinCodec::v3_name : &BuiltinCodec::v2_id;
  const auto found = std::ranges::find(read_only_codecs, name, spelling);
  return name.empty() || found == read_only_codecs.end() ? nullptr : &*found;
}

bool is_read_only_codec(std::string_view name) {
  name.remove_prefix(name.starts_with("numcodecs.") ? name.find('.') + 1 : 0);
  return find_read_only_codec(name, Dialect::v2) != nullptr ||
         find_read_only_codec(name, Dialect::v3) != nullptr;
}

void refuse_to_encode() {
  fail(Errc::unsupported,
       "omnizarr reads this codec but does not write it; convert, unless it is told to keep the "
       "codecs, makes a copy with a codec that every implementation reads");
}

void require_encoders(const CodecChain& codecs, const ContextOptions& options) {
  for (const CodecDescription& codec : codecs.descriptions()) {
    if (is_read_only_codec(codec.name) && !is_user_codec(codec.name, options))
      with_step(codec.name, refuse_to_encode);
  }
  if (const Sharding* sharding = codecs.sharding()) {
    require_encoders(sharding->inner_codecs(), options);
    require_encoders(sharding->index_codecs(), options);
  }
}

JsonCursor setting_or_none(Settings& settings, std::string_view name) {
  const JsonCursor setting = settings.take(name);
  return setting.is_null() ? setting.replaced_by("{}")[name] : settings.value(name);
}

void keep_settings(Settings& settings, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) setting_or_none(settings, name);
}

bool flag_setting(Settings& settings, std::string_view name, bool fallback) {
  const JsonCursor flag = setting_or_none(settings, name);
  return flag.exists() ? flag.boolean() : fallback;
}

bool stores_chunk_shape(std::string_view id) {
  const BuiltinCodec* codec = find_read_only_codec(id, Dialect::v2);
  return codec != nullptr &&
         std::ranges::count(std::array{make_json2, make_msgpack2, make_png, make_jpeg,
                                       make_jpeg2000, make_jpegxl, make_imagecodecs_zfp},
                            codec->make) != 0;
}

}  // namespace omnizarr
