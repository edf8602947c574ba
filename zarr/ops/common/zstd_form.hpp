// The forms of zstd that are legal, but that several readers fail on.
#pragma once

#include <string_view>

#include "codecs/chain.hpp"

namespace omnizarr {

/// Whether the stored bytes start with a zstd stream: zstd is the last codec, but for crc32c.
bool ends_in_zstd(const CodecChain& codecs);

/// What is odd about a stream that decodes, or "" if it is one frame that states its size.
std::string_view odd_zstd_form(const Bytes& stream);

}  // namespace omnizarr
