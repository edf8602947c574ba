// Fetching and changing the metadata documents of v2 and v3 nodes.
#pragma once

#include <optional>
#include <string>

#include "core/document_names.hpp"
#include "core/function_ref.hpp"
#include "core/json.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

/// Returns null if the document is absent, which it also is if a folder has its name. The caller
/// will first read `first_length` bytes.
std::shared_ptr<Blob> open_document(const Location& location, std::string_view name,
                                    std::uint64_t first_length = max_document_bytes);
/// Returns nothing if the document is absent. Throws Errc::limit_exceeded beyond 256 MiB.
std::optional<std::string> read_document(const Location& location, std::string_view name);
/// Works like read_document(), but is faster for a large document, and its result can be shared.
std::optional<Bytes> read_document_bytes(const Location& location, std::string_view name);
bool has_document(const Location& location, std::string_view name);
/// Works like has_document() for a folder above the user's path, which may belong to anybody. A
/// document that is not a file, or may not be read, counts as absent there.
bool has_document_above(const Location& folder, std::string_view name);
/// Whether a local folder has the name. In any other store, a folder is in no key's way.
bool is_local_folder(const Location& location, std::string_view name);
/// Throws Errc::already_exists if a folder keeps the document from being written.
void require_no_folder(const Location& location, std::string_view name);
/// Puts a document, and returns what Store::put() returns.
bool put_document(const Location& location, std::string_view name, const std::string& text,
                  const PutOptions& options);

/// Takes a document's text, or nothing if it is absent. Returns the new text, or nothing to leave
/// the document unchanged.
using DocumentEdit = FunctionRef<std::optional<std::string>(const std::optional<std::string>&)>;

/// Reads, edits and puts conditionally, until no other writer gets in between. Returns the text
/// that the document then has.
std::optional<std::string> edit_document(const Location& location, std::string_view name,
                                         bool durable, DocumentEdit edit);

}  // namespace omnizarr
