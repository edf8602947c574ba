// Parsing and printing JSON, with the support for NaN and the limit on nesting that nlohmann_json
// lacks.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "core/quirks.hpp"

namespace omnizarr {

using Json = nlohmann::json;

inline constexpr int max_json_depth = 256;
inline constexpr std::uint64_t max_document_bytes = std::uint64_t{256} << 20;

/// Parses a document. It accepts bare NaN, bare infinities and a byte-order mark, and notes them in
/// `quirks` unless that is null. Errors name `key`.
Json parse_json(std::string_view text, std::string_view key = {}, QuirkLog* quirks = nullptr);

/// Works like parse_json, for source files that include only json_fwd.hpp.
std::shared_ptr<const Json> parse_shared_json(std::string_view text, std::string_view key = {},
                                              QuirkLog* quirks = nullptr);

/// Returns ASCII text, on one line if `indent` is 0. NaN and infinities are written bare, as Python
/// reads them. Bytes that are not UTF-8 become U+FFFD.
std::string dump_json(const Json& value, int indent = 0);

/// `text` as a JSON string.
std::string quote_json(std::string_view text);

/// Throws Errc::invalid_argument if `value` holds binary data, text that is not UTF-8, or nesting
/// that would exceed the limit within a document.
void require_storable_json(const Json& value);
/// Also refuses NaN and infinities, which not every reader accepts. An error's pointer starts with
/// `pointer`.
void require_portable_json(const Json& value, const std::string& pointer = {});

}  // namespace omnizarr
