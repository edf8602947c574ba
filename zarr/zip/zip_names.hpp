// The names of a zip file's entries.
#pragma once

#include <optional>

#include "core/zip_records.hpp"

namespace omnizarr {

/// Where macOS puts the extended attributes of the files that it zips.
inline constexpr std::string_view macos_folder = "__MACOSX/";

/// The name in UTF-8. Info-ZIP and macOS write UTF-8 without setting the flag for it, so a name is
/// taken as code page 437 only if it is not valid UTF-8. A NUL becomes a space.
std::string zip_name_of(const ZipHeader& header);

/// A checksum for comparing names, in which a backslash counts as a slash.
std::uint32_t zip_name_digest(std::string_view name);

/// The key that a name stands for, or nothing if it leads outside. Windows' tools write
/// backslashes, and bsdtar starts each name with "./".
std::optional<std::string> zip_key_of(std::string_view name);

bool is_zip_folder(std::string_view name);
/// Whether the key's last segment is the document that makes a folder an array or a group.
bool is_node_document(std::string_view key);
/// Whether macOS leaves files of that name in any folder.
bool is_macos_file(std::string_view segment);

}  // namespace omnizarr
