// Putting a CodecChain together from metadata.
#pragma once

#include "codecs/chain.hpp"

namespace omnizarr {

/// A v3 extension: {"name": ..., "configuration": ...}, or a bare name.
struct Extension {
  JsonCursor name;
  JsonCursor configuration;  ///< May not exist.
  bool must_understand;

  static Extension parse(const JsonCursor& entry);
};

class ChainBuilder {
 public:
  /// `shape` is that of the largest chunk. `environment` must outlive the builder.
  ChainBuilder(const ArraySpec& elements, const Dims& shape, const CodecEnvironment& environment);

  /// Adds the codec `name`, built in or registered. Errors are placed at `entry`. In Dialect::v2
  /// `settings` may hold the `id`. Throws Errc::unsupported if there is no such codec.
  void add(const JsonCursor& entry, const std::string& name, const JsonCursor& settings,
           Dialect dialect);
  void add(CodecDescription description, const AnyCodec& codec);
  /// Adds the codecs that v2, N5 and HDF5 imply.
  void add_implied_transpose(const Dims& order);
  void add_implied_bytes(const ByteOrder& order);

  /// Throws Errc::limit_exceeded if a chunk would be too large.
  std::shared_ptr<const CodecChain> finish();

  /// Reads a v3 `codecs` list, which may be missing.
  static std::shared_ptr<const CodecChain> parse_v3(const JsonCursor& list,
                                                    const ArraySpec& elements, const Dims& shape,
                                                    const CodecEnvironment& environment);

 private:
  bool has_serializer() const { return chain_->serializer_.codec || chain_->sharding_; }
  std::optional<SizeBound> bytes_so_far() const;
  void supply_serializer(const JsonCursor& place);
  void require_fits(const Dims& shape, const DataType& type) const;
  /// Checks the size after each v2 filter, since a filter may widen the elements.
  void require_filtered_fits() const;

  const CodecEnvironment& environment_;
  std::shared_ptr<CodecChain> chain_;
  Dims chunk_shape_;
  Dims shape_;  ///< The shape after the array codecs that have been added so far.
  Items items_;
};

/// Whether a codec of that name is built in, or registered in `options`.
bool is_known_codec(const std::string& v3_name, const ContextOptions& options);

}  // namespace omnizarr
