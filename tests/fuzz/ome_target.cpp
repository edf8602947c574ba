// The attributes of an OME-Zarr group, and their translation between the two versions.
#include "core/json_cursor.hpp"
#include "tests/fuzz/mutation.hpp"
#include "zarr/conventions/ome_group.hpp"

namespace omnizarr::fuzz {
namespace {

std::string meaning_of_ome(const ObjectText& attributes) {
  return JsonCursor::parse(without_ome_version(attributes).text()).text();
}

void run_ome(std::string_view input) {
  if (!succeeds([&] { JsonCursor::parse(input).names(); })) return;
  for (const OmeImageInfo& image : readable_ome_images(input, Format::v3)) {
    require(!image.axes.empty() && !image.levels.empty(), "an image has axes and levels");
    for (const OmeLevel& level : image.levels)
      require(level.scale.size() == image.axes.size(), "a level has a scale for each axis");
  }
  // Parsing and printing drops repeated names.
  const ObjectText attributes(JsonCursor::parse(input).text());
  const OmeVersion version = identify_ome(attributes, "labels", Format::v3).version;
  if (!is_known(version)) return;
  const std::optional<ObjectText> translated = version == OmeVersion::v0_4
                                                   ? spelled_as_0_5(attributes, "labels")
                                                   : spelled_as_0_4(attributes);
  if (!translated) return;
  require(meaning_of_ome(*translated) == meaning_of_ome(attributes),
          "a translation keeps the meaning", translated->text());
}

Seeds ome_seeds(const Samples& /*samples*/) {
  return {
      R"({"multiscales": [{"version": "0.4", "axes": [{"name": "y", "type": "space"},
            {"name": "x", "type": "space"}], "datasets": [{"path": "0",
            "coordinateTransformations": [{"type": "scale", "scale": [1, 2]}]}]}],
            "image-label": {"colors": [{"label-value": 1, "rgba": [0, 0, 0, 9]}]}, "labels": ["a"],
            "omero": {"channels": [{"color": "00FF00", "window": {"min": 0}}]}})",
      R"({"ome": {"version": "0.5", "plate": {"rows": [{"name": "A"}], "columns": [{"name": "1"}],
            "acquisitions": [{"id": 0}], "wells": [{"path": "A/1", "rowIndex": 0, "columnIndex": 0}]},
            "well": {"images": [{"path": "0", "acquisition": 0}]}, "bioformats2raw.layout": 3}})"};
}

}  // namespace

const Target ome_target{"ome", run_ome, ome_seeds, mutate_json};

}  // namespace omnizarr::fuzz
