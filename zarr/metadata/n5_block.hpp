// The blocks of an N5 dataset, as a codec chain that only decodes.
#pragma once

#include "codecs/chain.hpp"

namespace omnizarr {

/// `compression` is an object with a `type`. `block_shape` has the slowest axis first.
std::shared_ptr<const CodecChain> n5_block_codecs(const DataType& type, const Dims& block_shape,
                                                  const JsonCursor& compression,
                                                  const CodecEnvironment& environment);

/// N5's `lz4`, in either framing. It only decodes.
std::shared_ptr<const BytesCodec> n5_lz4_codec();

}  // namespace omnizarr
