#include "conformance/files.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/file_blob.hpp"
#include "core/json.hpp"
#include "core/os/file.hpp"
#include "core/os/folder.hpp"
#include "zarr/store/directory_store.hpp"

namespace omnizarr::conformance {

std::optional<std::string> load_file(const std::string& path) {
  const std::shared_ptr<Blob> blob = open_file_blob(path);
  if (!blob) return std::nullopt;
  if (blob->size() > max_document_bytes) {
    fail(Errc::limit_exceeded, "{}: found {} bytes, expected a small file", path, blob->size());
  }
  std::string content(blob->size(), '\0');
  blob->read_into(0, std::as_writable_bytes(std::span(content)));
  return content;
}

std::string load_required_file(const std::string& path) {
  std::optional<std::string> content = load_file(path);
  if (!content) throw Error(Errc::not_found, "there is no such file", path);
  return std::move(*content);
}

void save_file(const std::string& path, std::string_view content) {
  File file(path, File::Open::create);
  if (!file.is_open()) {
    make_folders(parent_path(path));
    file = File(path, File::Open::create);
  }
  file.require_open("create");
  file.write(std::array{Bytes::borrow(as_bytes(content))});
  file.close();
}

Files load_files(const std::string& folder) {
  Files files;
  directory_store(folder)->list("", [&](const StoreEntry& entry) {
    const std::string path = folder + "/" + entry.name;
    if (!entry.is_prefix) {
      files[entry.name] = load_required_file(path);
    } else {
      for (auto& [key, content] : load_files(path)) files[entry.name + "/" + key] = content;
    }
    return true;
  });
  return files;
}

void save_files(const std::string& folder, const Files& files) {
  for (const auto& [key, content] : files) {
    const std::string path = fmt::format("{}/{}", folder, key);
    key.ends_with('/') ? make_folders(path) : save_file(path, content);
  }
}

bool is_folder(const std::string& path) {
  const std::optional<FileStatus> status = status_of(path);
  return status && status->is_folder();
}

ScratchFolder::ScratchFolder() {
  const char* const root = std::getenv("TMPDIR");
  path_ = absolute_path(root != nullptr && *root != '\0' ? root : "/tmp");
  path_ += "/omnizarr-conform-XXXXXX";
  if (::mkdtemp(path_.data()) == nullptr) fail_errno("create", path_);
}

ScratchFolder::~ScratchFolder() {
  try {
    if (!kept_) remove_tree(path_);
  } catch (const Error&) {  // A driver left something that cannot be removed.
  }
}

}  // namespace omnizarr::conformance
