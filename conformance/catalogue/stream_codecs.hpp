// The reference encoder's bytes-to-bytes codecs: each library's plainest call, and none of codecs/.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/json_cursor.hpp"

namespace omnizarr::conformance {

/// `name` is a v2 id or a v3 name without "numcodecs.". Blosc falls back on `item_size`.
std::string encode_stream(std::string_view name, const JsonCursor& settings,
                          const std::string& bytes, std::size_t item_size);

/// The same, with the settings as JSON text.
std::string encode_stream(std::string_view name, std::string_view settings,
                          const std::string& bytes);

/// A zstd frame as a streaming writer makes it, which does not state its size.
std::string zstd_without_size(const std::string& bytes);

/// The low `size` bytes of `value`, little-endian.
std::string little_endian(std::uint64_t value, std::size_t size);

}  // namespace omnizarr::conformance
