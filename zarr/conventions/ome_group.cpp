#include "zarr/conventions/ome_group.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "zarr/conventions/ome_reader.hpp"

namespace omnizarr {
namespace {

void check_omero_channel(const OmeReader& reader, const JsonCursor& channel) {
  reader.check_strings(channel, {"label", "family"});
  if (channel["active"].exists()) reader.attempt([&] { channel["active"].boolean(); });
  reader.attempt([&] {
    const JsonCursor color = channel["color"];
    if (!color.is_string() || color.string().size() != 6 ||
        color.string().find_first_not_of("0123456789abcdefABCDEF") != std::string::npos) {
      color.expected("a string of 6 hexadecimal digits");
    }
  });
  const JsonCursor window = channel["window"];
  OmeReader::require_object(window);
  for (const std::string_view name : {"min", "max", "start", "end"})
    reader.attempt([&] { window[name].number(); });
}

void read_omero(const OmeReader& reader, const JsonCursor& omero, OmeGroup& /*group*/) {
  OmeReader::require_object(omero);
  reader.for_each_object(omero["channels"], OmeReader::Length::any,
                         [&](const JsonCursor& channel) { check_omero_channel(reader, channel); });
}

void require_rgba(const JsonCursor& rgba) {
  const std::vector<JsonCursor> parts = rgba.items();
  const bool fit = std::ranges::all_of(parts, [](const JsonCursor& part) {
    const double value = OmeReader::integer(part);
    return value >= 0 && value <= 255;
  });
  if (parts.size() != 4 || !fit) rgba.expected("4 integers from 0 to 255");
}

void read_image_label(const OmeReader& reader, const JsonCursor& label, OmeGroup& group) {
  constexpr OmeReader::Length length = OmeReader::Length::at_least_one;
  group.is_label_image = true;
  OmeReader::require_object(label);
  reader.check_version(label);
  if (label["colors"].exists()) {
    std::set<std::string> values;
    reader.for_each_object(label["colors"], length, [&](const JsonCursor& color) {
      if (color["rgba"].exists()) reader.attempt([&] { require_rgba(color["rgba"]); });
      OmeReader::integer(color["label-value"]);
      reader.check_unique(color["label-value"], values);
    });
  }
  if (label["properties"].exists()) {
    std::set<std::string> seen;
    reader.for_each_object(label["properties"], length, [&](const JsonCursor& properties) {
      OmeReader::integer(properties["label-value"]);
      reader.check_unique(properties, seen);
    });
  }
  reader.check_strings(label["source"], {"image"});
}

void read_ome_links(const OmeReader& reader, const JsonCursor& list, std::vector<OmeLink>& links) {
  for (const JsonCursor& path : list.items())
    reader.attempt([&] { links.push_back(OmeReader::link(path)); });
}

void read_label_list(const OmeReader& reader, const JsonCursor& list, OmeGroup& group) {
  read_ome_links(reader, list, group.labels.emplace());
}

void read_series_list(const OmeReader& reader, const JsonCursor& list, OmeGroup& group) {
  read_ome_links(reader, list, group.series.emplace());
}

void read_collection_layout(const OmeReader& /*reader*/, const JsonCursor& layout,
                            OmeGroup& group) {
  group.is_collection = true;
  if (OmeReader::integer(layout) != 3) layout.expected("3");
}

}  // namespace

std::string OmeGroup::pointer_to(std::string_view member) const {
  return fmt::format("{}/{}", identity.version == OmeVersion::v0_5 ? "/ome" : "", member);
}

OmeGroup read_ome_group(std::string_view attributes, std::string_view name, Format format) {
  // Viewers of N5 have a "multiscales" of their own, whose axes are in the reverse order.
  if (format != Format::v2 && format != Format::v3) return {};
  const ObjectText members(attributes);
  OmeGroup group{identify_ome(members, name, format)};
  const OmeVersion version = group.identity.version;
  if (!is_known(version)) return group;

  const bool is_nested = version == OmeVersion::v0_5;
  const JsonCursor root = JsonCursor::parse(attributes);
  const JsonCursor ome = is_nested ? root["ome"] : root;
  const OmeReader reader(version, group.faults);
  // No schema covers a list of labels, and ome-zarr-py 0.12 writes it without a version.
  if (is_nested && !ome["version"].exists() && ome.names() != std::vector<std::string>{"labels"})
    reader.fault(ome["version"], R"(found nothing, expected "0.5")");
  using Read = void (*)(const OmeReader&, const JsonCursor&, OmeGroup&);
  const auto read_member = [&](std::string_view member, Read read) {
    if (!ome[member].exists()) return;
    if (!is_nested && !is_ome_member({std::string(member), members.get(member).value()}, name))
      return;
    reader.attempt([&] { read(reader, ome[member], group); });
  };
  read_member("multiscales", read_ome_multiscales);
  read_member("omero", read_omero);
  read_member("image-label", read_image_label);
  read_member("labels", read_label_list);
  read_member("plate", read_ome_plate);
  read_member("well", read_ome_well);
  read_member("bioformats2raw.layout", read_collection_layout);
  read_member("series", read_series_list);
  return group;
}

std::vector<OmeImageInfo> readable_ome_images(std::string_view attributes, Format format) {
  std::vector<OmeImageInfo> images;
  OmeGroup group = read_ome_group(attributes, "", format);
  if (!group.images) return images;
  for (OmeMultiscale& image : *group.images) {
    if (!image.obstacle) images.push_back(std::move(image.info));
  }
  return images;
}

}  // namespace omnizarr
