#include "zarr/ops/common/local_paths.hpp"

#include <strings.h>

#include <boost/filesystem/operations.hpp>

#include "core/text.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/directory_store.hpp"

namespace omnizarr {
namespace {

bool has_zip_ending(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return dot != std::string::npos && strcasecmp(&path[dot], ".zip") == 0;
}

}  // namespace

std::optional<std::string> local_root(const std::string& path) {
  if (is_remote_url(path)) return std::nullopt;
  constexpr std::string_view file_scheme = "file://";
  const std::string absolute =
      absolute_path(path.substr(path.starts_with(file_scheme) ? file_scheme.size() : 0));
  std::string root;
  for (const std::string_view segment : split(absolute, '/')) {
    if (segment.empty()) continue;
    if (is_document_name(segment)) break;
    root.append("/").append(segment);
    boost::system::error_code ignored;
    const auto status = boost::filesystem::status(root, ignored);
    if (exists(status) ? !is_directory(status) : has_zip_ending(root)) break;
  }
  return without_links(root.empty() ? "/" : root);
}

std::optional<std::string> local_folder(const Location& location) {
  const auto* directory = dynamic_cast<const DirectoryStore*>(location.store.get());
  return directory != nullptr ? std::optional(directory->folder_of(location.prefix)) : std::nullopt;
}

std::string without_links(const std::string& path) {
  boost::system::error_code error;
  const boost::filesystem::path result = boost::filesystem::weakly_canonical(path, error);
  return error ? path : result.string();
}

}  // namespace omnizarr
