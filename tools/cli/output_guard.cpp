#include "tools/cli/output_guard.hpp"

#include <boost/filesystem/operations.hpp>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/local_paths.hpp"

namespace omnizarr::cli {
namespace {

using DiskPath = boost::filesystem::path;

[[noreturn]] void refuse_output(const std::string& output, const std::string& reason) {
  throw Error(Errc::invalid_argument, reason + "; write the output somewhere else", output);
}

bool is_disk_file(const DiskPath& path) {
  boost::system::error_code ignored;
  return is_regular_file(path, ignored);
}

bool lies_in_array(const DiskPath& file) {
  for (DiskPath folder = file.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    for (const char* name : {"zarr.json", ".zarray", "attributes.json"}) {
      if (is_disk_file(folder / name)) return true;
    }
  }
  return false;
}

bool is_foreign_document_name(const std::string& name, Format format) {
  return format == Format::n5 ? name == "attributes.json"
                              : format == Format::v3_draft && (name.ends_with(".array.json") ||
                                                               name.ends_with(".group.json"));
}

}  // namespace

void require_no_store_file(const std::string& output) {
  const DiskPath given(absolute_path(output));
  const DiskPath target(without_links(given.string()));
  for (const DiskPath& path : {given, target}) {
    if (is_document_name(path.filename().string()))
      refuse_output(output, path.filename().string() + " is the name of Zarr metadata");
  }
  // An output's name has an extension that no chunk key has, so only a link can lead to a chunk.
  const std::string name = target.filename().string();
  const bool is_chunk_name = name.find_first_not_of("c.0123456789") == std::string::npos;
  if (is_chunk_name && is_disk_file(target) && lies_in_array(target))
    refuse_output(output, "it leads to the chunk " + target.string());
}

void require_not_read(const std::string& output, const std::string& source, const Array& array) {
  require_no_store_file(output);
  const DiskPath target(without_links(absolute_path(output)));
  if (!is_disk_file(target)) return;
  const std::optional<std::string> root = local_root(source);
  if (root == target.string()) refuse_output(output, "it is the file being read");
  if (is_foreign_document_name(target.filename().string(), array.format()))
    refuse_output(output, target.filename().string() + " is metadata in the format being read");
  if (!root) return;
  for (const std::string_view name :
       {document_name(Format::v3, true), document_name(Format::v2, true), v2_attributes_name}) {
    if (without_links(*root + "/" + std::string(name)) == target.string())
      refuse_output(output, fmt::format("{}/{} is a link to it", array.path(), name));
  }
}

}  // namespace omnizarr::cli
