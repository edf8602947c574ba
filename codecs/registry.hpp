// The built-in codecs by name, and what their factories are given.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "codecs/codec.hpp"
#include "codecs/settings.hpp"
#include "omnizarr/context.hpp"

namespace omnizarr {

class Sharding;

/// The format in which a codec's name and settings are given.
enum class Dialect {
  v3,
  v2,
  numcodecs,  ///< "numcodecs.<id>" in a v3 chain: v2's settings, but a filter works on arrays.
};

/// What all the codecs of an array have in common.
struct CodecEnvironment {
  const ContextOptions& options;
  /// Whether the settings are a user's request. Missing ones then take their defaults without a
  /// quirk.
  bool completing = false;
  /// The array has no elements, so a chunk length of 0 does no harm.
  bool array_is_empty = false;
};

/// The items that a numcodecs filter would receive at this point of the chain.
struct Items {
  StoredType stored;
  bool is_flat = false;  ///< Whether they have lost the chunk's shape.
  /// The type and the fill value that the last of a user's v2 filters gave them, if there was one.
  std::optional<ArraySpec> filtered{};

  static Items plain_bytes() { return {{DataType::of<std::uint8_t>(), {}}, true}; }
};

/// What a factory is told, and what it changes for the codecs after it.
struct CodecSetup {
  Settings& settings;
  const CodecEnvironment& environment;
  Dialect dialect;
  /// The largest chunk as it arrives.
  const Dims& shape;
  /// An array codec that changes the type or the fill value assigns them here.
  ArraySpec& elements;
  /// The items become plain bytes after a compressor. A filter that changes their type assigns
  /// them.
  Items& items;
  /// The size of one item as it arrives. Blosc shuffles by this size.
  const std::size_t item_size;
};

using AnyCodec = std::variant<std::shared_ptr<const ArrayCodec>, std::shared_ptr<const Serializer>,
                              std::shared_ptr<const Sharding>, std::shared_ptr<const BytesCodec>>;

struct BuiltinCodec {
  std::string_view v3_name;  ///< Empty if v3 has it only as "numcodecs.<v2_id>".
  std::string_view v2_id;    ///< Empty if v2 lacks it.
  AnyCodec (*make)(CodecSetup&);
  bool is_compressor = false;
};

/// Returns null for an unknown name. In Dialect::numcodecs, `name` is the part after the dot.
const BuiltinCodec* find_builtin_codec(std::string_view name, Dialect dialect);

AnyCodec make_adler32(CodecSetup& setup);
AnyCodec make_astype(CodecSetup& setup);
AnyCodec make_bitround(CodecSetup& setup);
AnyCodec make_blosc(CodecSetup& setup);
AnyCodec make_bytes(CodecSetup& setup);
AnyCodec make_bz2(CodecSetup& setup);
AnyCodec make_cast_value(CodecSetup& setup);
AnyCodec make_categorize(CodecSetup& setup);
AnyCodec make_crc32(CodecSetup& setup);
AnyCodec make_crc32c(CodecSetup& setup);
AnyCodec make_delta(CodecSetup& setup);
AnyCodec make_fixedscaleoffset(CodecSetup& setup);
AnyCodec make_fletcher32(CodecSetup& setup);
AnyCodec make_gzip(CodecSetup& setup);
AnyCodec make_lz4(CodecSetup& setup);
AnyCodec make_lzma(CodecSetup& setup);
AnyCodec make_numcodecs_packbits(CodecSetup& setup);
AnyCodec make_packbits(CodecSetup& setup);
AnyCodec make_quantize(CodecSetup& setup);
AnyCodec make_reshape(CodecSetup& setup);
AnyCodec make_scale_offset(CodecSetup& setup);
AnyCodec make_sharding(CodecSetup& setup);
AnyCodec make_shuffle(CodecSetup& setup);
AnyCodec make_transpose(CodecSetup& setup);
AnyCodec make_vlen_bytes(CodecSetup& setup);
AnyCodec make_vlen_utf8(CodecSetup& setup);
AnyCodec make_zfp(CodecSetup& setup);
AnyCodec make_zfpy(CodecSetup& setup);
AnyCodec make_zlib(CodecSetup& setup);
AnyCodec make_zstd(CodecSetup& setup);

// For formats that imply these codecs without naming them.
std::shared_ptr<const ArrayCodec> transpose_codec(const Dims& order);
std::shared_ptr<const Serializer> bytes_codec(const DataType& type, ByteOrder order);

}  // namespace omnizarr
