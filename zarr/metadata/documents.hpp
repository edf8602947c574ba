// Fetching and changing the metadata documents of v2 and v3 nodes.
#pragma once

#include <optional>
#include <string>

#include "core/document_names.hpp"
#include "core/function_ref.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

/// Nothing if it is absent. Throws Errc::limit_exceeded beyond 256 MiB.
std::optional<std::string> read_document(const Location& location, std::string_view name);
bool has_document(const Location& location, std::string_view name);
/// The same for a folder above the user's path, which may be anybody's. What has the name there but
/// is no file, or may not be read, counts as absent.
bool has_document_above(const Location& folder, std::string_view name);
/// As Store::put.
bool put_document(const Location& location, std::string_view name, const std::string& text,
                  const PutOptions& options);

/// Given a document's text, or nothing if it is absent, gives its new text, or nothing to leave it.
using DocumentEdit = FunctionRef<std::optional<std::string>(const std::optional<std::string>&)>;

/// Reads, edits and puts conditionally, until no other writer gets in between. Returns the text
/// that the document then has.
std::optional<std::string> edit_document(const Location& location, std::string_view name,
                                         bool durable, DocumentEdit edit);

}  // namespace omnizarr
