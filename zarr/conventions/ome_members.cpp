#include "zarr/conventions/ome_members.hpp"

#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

/// Stops the search on a server that has an answer for every path.
constexpr int most_numbered_entries = 100'000;

JsonCursor member_if_object(const JsonCursor& value, std::string_view name) {
  return (value.is_object() ? value : value.replaced_by("{}"))[name];
}

std::vector<JsonCursor> items_if_list(const JsonCursor& value) {
  return value.is_list() ? value.items() : std::vector<JsonCursor>();
}

/// Version 0.5 has its members within "ome", and the earlier versions among the attributes.
JsonCursor ome_attribute(const JsonCursor& attributes, std::string_view name) {
  const JsonCursor nested = member_if_object(member_if_object(attributes, "ome"), name);
  return nested.exists() ? nested : member_if_object(attributes, name);
}

bool is_bioformats2raw_root(const JsonCursor& attributes) {
  return ome_attribute(attributes, "bioformats2raw.layout").exists();
}

/// Adds the paths in a list of strings, or of objects that have a "path".
void add_listed_paths(const JsonCursor& list, std::vector<std::string>& paths) {
  for (const JsonCursor& item : items_if_list(list)) {
    const JsonCursor given = item.is_object() ? item["path"] : item;
    if (!given.is_string()) continue;
    std::string path;
    for (const std::string_view segment : split(given.string(), '/')) {
      if (!segment.empty() && segment != ".") path.append(path.empty() ? "" : "/").append(segment);
    }
    if (is_key(path)) paths.push_back(std::move(path));
  }
}

/// Counts from 0 while `is_there` returns true, and returns how often it did.
int count_numbered(std::string_view what, FunctionRef<bool(int)> is_there) {
  for (int number = 0; number <= most_numbered_entries; ++number) {
    if (!is_there(number)) return number;
  }
  fail(Errc::limit_exceeded, "found more than {} numbered {}", most_numbered_entries, what);
}

void add_series_paths(bool is_plate, AttributesAt attributes_at, std::vector<std::string>& paths) {
  const std::optional<JsonCursor> collection = attributes_at("OME");
  if (collection) paths.emplace_back("OME");
  const std::size_t before = paths.size();
  if (collection) add_listed_paths(ome_attribute(*collection, "series"), paths);
  if (is_plate || paths.size() != before) return;
  count_numbered("series", [&](int number) {
    const bool is_there = attributes_at(std::to_string(number)).has_value();
    if (is_there) paths.push_back(std::to_string(number));
    return is_there;
  });
}

}  // namespace

std::optional<std::vector<std::string>> ome_member_paths(const JsonCursor& attributes,
                                                         AttributesAt attributes_at) {
  std::vector<std::string> paths;
  for (const JsonCursor& image : items_if_list(ome_attribute(attributes, "multiscales")))
    add_listed_paths(member_if_object(image, "datasets"), paths);
  if (!paths.empty() && attributes_at("labels")) paths.emplace_back("labels");
  const JsonCursor plate = ome_attribute(attributes, "plate");
  add_listed_paths(member_if_object(plate, "wells"), paths);
  add_listed_paths(member_if_object(ome_attribute(attributes, "well"), "images"), paths);
  add_listed_paths(ome_attribute(attributes, "labels"), paths);
  if (is_bioformats2raw_root(attributes)) add_series_paths(plate.is_object(), attributes_at, paths);
  if (paths.empty()) return std::nullopt;
  return paths;
}

void find_conventional_files(const JsonCursor& attributes, const std::string& name,
                             FunctionRef<bool(const std::string& path)> take) {
  // The folder OME need not be a group.
  if (is_bioformats2raw_root(attributes)) take("OME/METADATA.ome.xml");
  if (name == "OME") take("METADATA.ome.xml");
  const JsonCursor element = member_if_object(attributes, "encoding-type");
  if (element.is("ngff:shapes")) take("shapes.parquet");
  if (!element.is("ngff:points")) return;
  // Dask writes a table as a folder of parts. SpatialData's first releases wrote a single file.
  const auto take_part = [&](int number) {
    return take(fmt::format("points.parquet/part.{}.parquet", number));
  };
  if (count_numbered("parts of a table", take_part) == 0) take("points.parquet");
}

}  // namespace omnizarr
