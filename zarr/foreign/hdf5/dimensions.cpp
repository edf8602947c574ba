#include "zarr/foreign/hdf5/dimensions.hpp"

#include "core/bytes.hpp"
#include "zarr/foreign/hdf5/attributes.hpp"
#include "zarr/foreign/hdf5/links.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_scales = "read the dimension scales";

bool is_scale(hid_t object) {
  return strings_of(object, "CLASS") == std::vector<std::string>{"DIMENSION_SCALE"};
}

/// Returns the address of each axis's first scale in DIMENSION_LIST, or 0 for an axis that has
/// none.
std::vector<hobj_ref_t> attached_scales(hid_t dataset, std::size_t rank) {
  std::vector<hobj_ref_t> scales(rank, 0);
  if (!has_attribute(dataset, "DIMENSION_LIST")) return scales;
  Attribute list(dataset, "DIMENSION_LIST");
  const Handle expected(H5Tvlen_create(H5T_STD_REF_OBJ), reading_scales);
  if (list.size() != rank || H5Tequal(list.type(), expected) <= 0) return scales;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const auto attached = load_le<hvl_t>(list.element(axis));
    if (attached.len != 0) scales[axis] = *static_cast<const hobj_ref_t*>(attached.p);
  }
  return scales;
}

struct Attachment {
  hobj_ref_t dataset;
  int axis;
};

std::vector<Attachment> attachments_of(hid_t scale) {
  if (!has_attribute(scale, "REFERENCE_LIST")) return {};
  std::vector<Attachment> list(Attribute(scale, "REFERENCE_LIST").size());
  if (list.empty()) return list;
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Attachment)), reading_scales);
  check(H5Tinsert(type, "dataset", offsetof(Attachment, dataset), H5T_STD_REF_OBJ), reading_scales);
  check(H5Tinsert(type, "dimension", offsetof(Attachment, axis), H5T_NATIVE_INT), reading_scales);
  const Handle attribute(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT), reading_scales);
  check(H5Aread(attribute, type, list.data()), reading_scales);
  return list;
}

}  // namespace

bool is_bare_dimension(hid_t dataset) {
  if (!is_scale(dataset)) return false;
  const std::vector<std::string> name = strings_of(dataset, "NAME");
  return !name.empty() &&
         name[0].starts_with("This is a netCDF dimension but not a netCDF variable");
}

bool is_bookkeeping(hid_t object, const std::string& attribute) {
  if (attribute == "CLASS" || attribute == "NAME") return is_scale(object);
  const auto names = {"DIMENSION_LIST",      "REFERENCE_LIST", "_Netcdf4Dimid",
                      "_Netcdf4Coordinates", "_NCProperties",  "_nc3_strict"};
  return std::find(names.begin(), names.end(), attribute) != names.end();
}

Dimensions::Dimensions(hid_t file)
    : file_(file),
      is_netcdf_(has_attribute(file, "_NCProperties") || has_attribute(file, "_nc3_strict")) {}

// Files from before netCDF 4.4.1 have no attribute that marks them as netCDF.
bool Dimensions::is_netcdf(hid_t object) const {
  return is_netcdf_ || has_attribute(object, "DIMENSION_LIST") || is_scale(object);
}

DimensionNames Dimensions::names_of(hid_t dataset) {
  const std::vector<std::string> labels = strings_of(dataset, "DIMENSION_LABELS");
  DimensionNames names;
  for (const hobj_ref_t scale : scales_of(dataset)) {
    std::string name = names.size() < labels.size() ? labels[names.size()] : "";
    if (scale != 0) {
      if (!paths_.contains(scale)) paths_[scale] = path_of(file_, scale);
      const std::string& path = paths_[scale];
      if (!path.empty()) name = path.substr(path.rfind('/') + 1);
    }
    names.push_back(name.empty() ? std::nullopt : std::optional(name));
  }
  return names;
}

Dims Dimensions::shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset), reading_scales);
  Dims shape = shape_of_space(space);
  if (!is_netcdf_) return shape;
  Sizes limits(shape.size());
  check(H5Sget_simple_extent_dims(space, nullptr, limits.data()), reading_scales);
  const std::vector<hobj_ref_t> scales = scales_of(dataset);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (limits[axis] != H5S_UNLIMITED || scales[axis] == 0) continue;
    shape[axis] = std::max(shape[axis], length_of(scales[axis]));
  }
  return shape;
}

std::vector<hobj_ref_t> Dimensions::scales_of(hid_t dataset) {
  const std::size_t rank = shape_of_dataset(dataset).size();
  std::vector<hobj_ref_t> scales = attached_scales(dataset, rank);
  if (rank == 0 || !is_scale(dataset)) return scales;
  // A scale cannot have scales, so netCDF numbers the further dimensions of a coordinate variable.
  const std::vector<std::int64_t> numbers = integers_of(dataset, "_Netcdf4Coordinates");
  if (rank == 1 || numbers.size() == rank) scales[0] = address_of(dataset);
  for (std::size_t axis = 1; numbers.size() == rank && axis < rank; ++axis) {
    scales[axis] = scale_numbered(dataset, numbers[axis]);
  }
  return scales;
}

hobj_ref_t Dimensions::scale_numbered(hid_t dataset, std::int64_t number) {
  std::string path = path_of(file_, address_of(dataset));
  while (path.find('/') != std::string::npos) {
    path.erase(path.rfind('/'));
    const Handle group(H5Gopen2(file_, (path + "/").c_str(), H5P_DEFAULT), reading_scales);
    for (const std::string& name : link_names(group)) {
      const Handle member = follow_link(group, name);
      if (is_scale(member) && integers_of(member, "_Netcdf4Dimid") == std::vector{number}) {
        return address_of(member);
      }
    }
  }
  return 0;
}

std::int64_t Dimensions::length_of(hobj_ref_t scale) {
  if (lengths_.contains(scale)) return lengths_[scale];
  const Handle dataset = open(scale);
  std::vector<Attachment> users = attachments_of(dataset);
  if (!is_bare_dimension(dataset)) users.push_back({scale, 0});
  std::int64_t longest = 0;
  for (const auto& [user, axis] : users) {
    const Dims shape = shape_of_dataset(open(user));
    if (static_cast<std::size_t>(axis) < shape.size()) longest = std::max(longest, shape[axis]);
  }
  return lengths_[scale] = longest;
}

Handle Dimensions::open(hobj_ref_t address) const {
  return {H5Rdereference2(file_, H5P_DEFAULT, H5R_OBJECT, &address), reading_scales};
}

}  // namespace omnizarr::hdf5
