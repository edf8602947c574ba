#include "core/local_paths.hpp"

#include <boost/filesystem/operations.hpp>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/url_text.hpp"

namespace omnizarr {
namespace {

/// Whether `folder` is `path` or one of the folders on the way to it, under whatever name.
bool passes_through(boost::filesystem::path path, const std::string& folder) {
  boost::system::error_code ignored;
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (equivalent(path, folder, ignored)) return true;
  }
  return false;
}

}  // namespace

std::string absolute_path(const std::string& path) {
  boost::system::error_code error;
  std::string whole =
      path.starts_with('/') ? path : boost::filesystem::current_path(error).string() + "/" + path;
  std::string result;
  for (const std::string_view segment : split(whole, '/')) {
    if (segment == "..") {
      // What ".." means depends on the links before it.
      if (!result.empty() && !error)
        result = boost::filesystem::weakly_canonical(result, error).string();
      result.erase(std::min(result.rfind('/'), result.size()));
    } else if (!segment.empty() && segment != ".") {
      result.append("/").append(segment);
    }
  }
  if (error) throw Error(Errc::io, "cannot resolve the path: " + error.message(), path);
  return result;
}

bool has_zip_ending(std::string_view name) {
  return ends_with_any_case(name, ".zip") || ends_with_any_case(name, ".ozx");
}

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

std::string without_links(const std::string& path) {
  boost::system::error_code error;
  const boost::filesystem::path result = boost::filesystem::weakly_canonical(path, error);
  return error ? path : result.string();
}

bool is_within(const std::string& path, const std::string& folder) {
  return folder == "/" || path == folder || path.starts_with(folder + "/");
}

void require_input_kept(const std::string& input, const std::string& destination) {
  const std::optional<std::string> replaced = local_root(destination);
  boost::system::error_code ignored;
  if (!replaced || !boost::filesystem::exists(input, ignored)) return;
  const std::string given = absolute_path(input);
  const std::string file = without_links(given);
  if (!passes_through(given, *replaced) && !passes_through(file, *replaced)) return;
  throw Error(Errc::invalid_argument,
              fmt::format("overwriting it would delete the input {}; move that out of it, or write "
                          "somewhere else",
                          is_within(file, *replaced) ? file : input),
              destination);
}

}  // namespace omnizarr
