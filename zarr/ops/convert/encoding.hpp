// A codec chain apart from its format and its sharding: to compare with another, and to carry over.
#pragma once

#include "codecs/chain.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

/// Is told of each thing that is dropped, changed unasked, or not portable.
using Warn = std::function<void(std::string)>;

struct Encoding {
  /// Of the axes within a chunk.
  Dims order;
  bool big_endian = false;
  /// The other codecs, under their v3 names, less what the data type implies.
  std::vector<CodecDescription> steps{};

  static Encoding of(const CodecChain& codecs, Format format, std::size_t rank);

  /// As ArrayOptions::codecs.
  std::vector<std::string> requests() const;
  /// A JSON list.
  std::string text() const;
};

/// Whether a chunk of `type` in one encoding is the same chunk in the other, as that would write
/// it.
bool is_same_encoding(const Encoding& a, const Encoding& b, const DataType& type);
/// Whether they differ only in that `from` wraps a deflate stream as zlib, and `to` as gzip.
bool is_zlib_to_gzip(const Encoding& from, const Encoding& to, const DataType& type);

/// Whether zarr-python, tensorstore and zarrita.js all read the codec.
bool is_portable(const CodecDescription& step, Format format);

/// What comes nearest to `encoding` in `format`; with portable codecs only, unless `keep_codecs`.
Encoding carry_over(Encoding encoding, const DataType& type, Format format, bool keep_codecs,
                    const Warn& warn);

}  // namespace omnizarr
