// The members "plate" and "well", which lay out a high-content screen.
#include <cstddef>
#include <utility>

#include "core/error.hpp"
#include "zarr/conventions/ome_reader.hpp"

namespace omnizarr {
namespace {

bool is_alphanumeric_name(std::string_view text) {
  constexpr std::string_view allowed =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  return !text.empty() && text.find_first_not_of(allowed) == std::string_view::npos;
}

void require_alphanumeric_name(const JsonCursor& name) {
  if (!is_alphanumeric_name(name.string())) name.expected("only letters and digits");
}

/// Returns the names of the rows or the columns, or none if any is missing.
std::vector<std::string> read_plate_names(const OmeReader& reader, const JsonCursor& list) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  reader.for_each_object(list, OmeReader::Length::at_least_one, [&](const JsonCursor& item) {
    names.push_back(item["name"].string());
    reader.check_unique(item["name"], seen);
    require_alphanumeric_name(item["name"]);
  });
  if (list.is_list() && names.size() != list.items().size()) names.clear();
  return names;
}

/// Returns the name at `index`, or "" if there are no names to go by.
std::string plate_name_at(const JsonCursor& index, const std::vector<std::string>& names) {
  const double position = OmeReader::integer(index);
  if (position < 0) index.expected("0 or more");
  if (names.empty()) return "";
  if (position >= static_cast<double>(names.size()))
    index.expected(fmt::format("an index from 0 to {}", names.size() - 1));
  return names[static_cast<std::size_t>(position)];
}

void read_acquisitions(const OmeReader& reader, const JsonCursor& list, OmeGroup& group) {
  std::set<std::string> ids;
  reader.for_each_object(list, OmeReader::Length::any, [&](const JsonCursor& acquisition) {
    reader.check_strings(acquisition, {"name", "description"});
    reader.check_integer(acquisition["maximumfieldcount"], 1);
    reader.check_integer(acquisition["starttime"], 0);
    reader.check_integer(acquisition["endtime"], 0);
    group.acquisitions.push_back(OmeReader::integer(acquisition["id"]));
    reader.check_integer(acquisition["id"], 0);
    reader.check_unique(acquisition["id"], ids);
  });
}

}  // namespace

void read_ome_plate(const OmeReader& reader, const JsonCursor& plate, OmeGroup& group) {
  std::vector<OmeLink>& wells = group.wells.emplace();
  OmeReader::require_object(plate);
  reader.check_version(plate);
  reader.check_strings(plate, {"name"});
  reader.check_integer(plate["field_count"], 1);
  if (plate["acquisitions"].exists()) read_acquisitions(reader, plate["acquisitions"], group);
  const std::vector<std::string> rows = read_plate_names(reader, plate["rows"]);
  const std::vector<std::string> columns = read_plate_names(reader, plate["columns"]);
  std::set<std::string> paths;
  reader.for_each_object(plate["wells"], OmeReader::Length::at_least_one,
                         [&](const JsonCursor& well) {
                           const JsonCursor path = well["path"];
                           wells.push_back(OmeReader::link(path));
                           reader.check_unique(path, paths);
                           const std::string row = plate_name_at(well["rowIndex"], rows);
                           const std::string column = plate_name_at(well["columnIndex"], columns);
                           if (row.empty() || column.empty() || path.is(row + "/" + column)) return;
                           path.expected(quote_json(row + "/" + column) +
                                         ", the row and column that the indices name");
                         });
}

void read_ome_well(const OmeReader& reader, const JsonCursor& well, OmeGroup& group) {
  std::vector<OmeField>& fields = group.fields.emplace();
  OmeReader::require_object(well);
  reader.check_version(well);
  std::set<std::string> paths;
  reader.for_each_object(
      well["images"], OmeReader::Length::at_least_one, [&](const JsonCursor& image) {
        const JsonCursor acquisition = image["acquisition"];
        OmeField field{OmeReader::link(image["path"]), std::nullopt, acquisition.pointer()};
        if (acquisition.exists())
          reader.attempt([&] { field.acquisition = OmeReader::integer(acquisition); });
        fields.push_back(std::move(field));
        reader.check_unique(image["path"], paths);
        require_alphanumeric_name(image["path"]);
      });
}

}  // namespace omnizarr
