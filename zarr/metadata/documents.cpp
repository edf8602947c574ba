#include "zarr/metadata/documents.hpp"

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/os/status.hpp"
#include "zarr/store/links.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

void require_within_limit(std::uint64_t size) {
  if (size > max_document_bytes) {
    fail(Errc::limit_exceeded, "a metadata document of {} bytes exceeds the limit of 256 MiB",
         size);
  }
}

std::optional<std::string> text_of(const std::shared_ptr<Blob>& blob) {
  if (!blob) return std::nullopt;
  require_within_limit(blob->size());
  std::string text(blob->size(), '\0');
  blob->read_into(0, std::as_writable_bytes(std::span(text)));
  return text;
}

}  // namespace

std::shared_ptr<Blob> open_document(const Location& location, std::string_view name,
                                    std::uint64_t first_length) {
  try {
    return location.store->open(location.key(name), {FirstRead::Part::head, first_length});
  } catch (const Error& error) {
    // Documents are looked for below any path, which may turn out to be a zip or HDF5 file.
    if (error.detail() != ErrorDetail::broken_path && !is_local_folder(location, name)) throw;
    return nullptr;
  }
}

bool is_local_folder(const Location& location, std::string_view name) {
  const std::optional<std::string> folder = local_folder(location);
  const std::optional<FileStatus> status =
      folder ? status_of(*folder + "/" + std::string(name)) : std::nullopt;
  return status && status->is_folder();
}

void require_no_folder(const Location& location, std::string_view name) {
  if (!is_local_folder(location, name)) return;
  throw Error(Errc::already_exists, "a folder has the name of this document; rename it first",
              location.show(name));
}

std::optional<std::string> read_document(const Location& location, std::string_view name) {
  return with_key(location.show(name), [&] {
    return reread_on_conflict([&] { return text_of(open_document(location, name)); });
  });
}

std::optional<Bytes> read_document_bytes(const Location& location, std::string_view name) {
  return with_key(location.show(name), [&] {
    return reread_on_conflict([&]() -> std::optional<Bytes> {
      const std::shared_ptr<Blob> blob = open_document(location, name);
      if (!blob) return std::nullopt;
      require_within_limit(blob->size());
      Buffer text(blob->size());
      blob->read_into(0, text.span());
      return Bytes(std::move(text));
    });
  });
}

bool has_document(const Location& location, std::string_view name) {
  return open_document(location, name, 1) != nullptr;
}

bool has_document_above(const Location& folder, std::string_view name) {
  try {
    return has_document(folder, name);
  } catch (const Error& error) {
    const std::optional<std::string> path = local_folder(folder);
    if (path ? is_unreadable(*path + "/" + std::string(name))
             : error.detail() == ErrorDetail::access_denied)
      return false;
    throw;
  }
}

bool put_document(const Location& location, std::string_view name, const std::string& text,
                  const PutOptions& options) {
  const Bytes value(text);
  return location.store->put(location.key(name), {&value, 1}, options);
}

std::optional<std::string> edit_document(const Location& location, std::string_view name,
                                         bool durable, DocumentEdit edit) {
  std::optional<std::string> text;
  const auto attempt = [&] {
    const std::shared_ptr<Blob> current = open_document(location, name);
    text = text_of(current);
    std::optional<std::string> edited = edit(text);
    if (!edited || edited == text) return true;
    require_within_limit(edited->size());
    if (!current) require_no_folder(location, name);
    const Bytes value = Bytes::borrow(as_bytes(text.emplace(std::move(*edited))));
    return location.store->put(
        location.key(name), {&value, 1},
        {current ? std::optional(current->version()) : std::nullopt, !current, durable});
  };
  with_key(location.show(name), [&] { retry_until_won(location.show(name), attempt); });
  return text;
}

}  // namespace omnizarr
