#include "zarr/foreign/hdf5/node.hpp"

#include "core/json.hpp"
#include "core/text.hpp"
#include "zarr/foreign/hdf5/attributes.hpp"
#include "zarr/foreign/hdf5/chunks.hpp"
#include "zarr/foreign/hdf5/dimensions.hpp"
#include "zarr/foreign/hdf5/driver.hpp"
#include "zarr/foreign/hdf5/links.hpp"
#include "zarr/metadata/typed_attributes.hpp"

namespace omnizarr::hdf5 {
namespace {

/// The state that the nodes of one file share. Guarded by the Lock.
struct OpenFile {
  explicit OpenFile(std::shared_ptr<const Blob> bytes)
      : content(std::move(bytes)),
        handle(open_file(content)),
        dimensions(handle),
        references(std::make_shared<References>(handle)) {}

  std::shared_ptr<const Blob> content;
  Handle handle;
  Dimensions dimensions;
  std::shared_ptr<References> references;
};

bool is_dataset(hid_t object) { return H5Iget_type(object) == H5I_DATASET; }

/// Named data types, and netCDF dimensions without a variable, hold no data and are not members.
bool is_member(hid_t object) {
  return is_dataset(object) ? !is_bare_dimension(object) : H5Iget_type(object) == H5I_GROUP;
}

/// Zarr has no enumerations, so their labels are kept as an attribute.
void add_labels(hid_t type, ObjectText& attributes) {
  if (H5Tget_class(type) != H5T_ENUM || is_bool(type) || attributes.get("enum")) return;
  attributes.add("enum", enumeration_labels(type).line());
}

/// Adds the attributes by which hdmf-zarr knows that text stands for object references.
void mark_references(hid_t type, ObjectText& attributes) {
  const auto add = [&](const char* name, const std::string& value) {
    if (!attributes.get(name)) attributes.add(name, value);
  };
  if (H5Tequal(type, H5T_STD_REF_OBJ) > 0) add("_DTYPE", R"("object_reference")");
  if (H5Tget_class(type) != H5T_COMPOUND) return;
  std::vector<std::string> fields;
  for (int i = 0; i < H5Tget_nmembers(type); ++i) {
    const Handle member(H5Tget_member_type(type, i), "read the data type");
    if (H5Tequal(member, H5T_STD_REF_OBJ) <= 0) continue;
    fields.push_back(quote_json(take_text(H5Tget_member_name(type, i))));
  }
  if (!fields.empty()) add("_REFERENCE_FIELDS", list_text(fields));
}

class ObjectNode final : public Node, public TypedAttributes {
 public:
  /// `lineage` has the addresses of the groups on the way to the object.
  ObjectNode(Location location, std::shared_ptr<OpenFile> file, Handle object,
             std::vector<hobj_ref_t> lineage)
      : Node(std::move(location), Format::hdf5, is_dataset(object)),
        file_(std::move(file)),
        object_(std::make_shared<Handle>(std::move(object))),
        lineage_(std::move(lineage)) {
    lineage_.push_back(address_of(*object_));
  }

  std::string document() const override {
    return is_array() ? locked([&] { return dataset()->description(); }) : "{}";
  }

  std::string attributes_text(QuirkLog& quirks) const override {
    return locked([&] {
      ObjectText attributes;
      const bool unwrap = file_->dimensions.is_netcdf(*object_);
      for (const std::string& name : attribute_names(*object_)) {
        if (is_bookkeeping(*object_, name)) continue;
        try {
          attributes.add(name, Attribute(*object_, name)
                                   .json_text(unwrap || name == "_FillValue", *file_->references,
                                              reference_form(name)));
        } catch (const Error& error) {
          const std::string step = "attribute " + quote_json(name);
          if (error.code() != Errc::unsupported) throw in_step(error, step);
          quirks.note(QuirkId::stray_file, step + " is left out: " + error.cause(),
                      location().shown);
        }
      }
      if (is_array()) {
        const Handle type(H5Dget_type(*object_), "read the data type");
        add_labels(type, attributes);
        mark_references(type, attributes);
      }
      return attributes.text();
    });
  }

  bool is_float32_attribute(const std::string& name) const override {
    return locked([&] {
      if (!has_attribute(*object_, name.c_str())) return false;
      const Attribute attribute(*object_, name);
      return H5Tget_class(attribute.type()) == H5T_FLOAT &&
             H5Tget_size(attribute.type()) == sizeof(float);
    });
  }

  ArrayMetadata array_metadata(const CodecEnvironment& environment,
                               QuirkLog& /*quirks*/) const override {
    return locked([&] {
      const Dataset& array = *dataset();
      DimensionNames names = file_->dimensions.names_of(*object_);
      const bool has_names = std::any_of(names.begin(), names.end(),
                                         [](const auto& name) { return name.has_value(); });
      names.resize(has_names ? array.shape.size() : 0);
      return ArrayMetadata{array.shape, ChunkGrid::regular(array.chunk_shape), KeyEncoding(),
                           array.codecs(environment), std::move(names)};
    });
  }

  std::shared_ptr<const ChunkSource> chunk_source(const ArrayMetadata& metadata) const override {
    return locked([&] { return chunks_of(dataset(), metadata.codecs, location()); });
  }

  std::vector<std::string> child_names(QuirkLog& quirks) const override {
    return locked([&] {
      std::vector<std::string> names;
      for (const std::string& link : link_names(*object_)) {
        try {
          if (!leads_to_member(link)) continue;
          names.push_back(name_for(link));
        } catch (const NewerFormat&) {
          names.push_back(link);  // It holds data, so it is not left out; opening it says why not.
        } catch (const Error& error) {
          if (error.code() != Errc::unsupported && error.code() != Errc::not_found) {
            throw at_key(error, location().show(link));
          }
          quirks.note(QuirkId::stray_file, "it is left out: " + error.cause(),
                      location().show(link));
        }
      }
      return names;
    });
  }

  NodePtr child(const std::string& path) const override {
    const Lock lock;
    std::shared_ptr<const ObjectNode> node;
    for (const std::string_view name : split(path, '/')) {
      node = (node ? node.get() : this)->member(std::string(name));
      if (!node) break;
    }
    return node;
  }

 private:
  template <class Action>
  std::invoke_result_t<Action> locked(Action&& action) const {
    const Lock lock;
    return with_key(location().shown, action);
  }

  const std::shared_ptr<const Dataset>& dataset() const {
    if (!dataset_) {
      dataset_ = std::make_shared<const Dataset>(object_, file_->content, file_->references,
                                                 file_->dimensions.shape_of(*object_));
    }
    return dataset_;
  }

  /// hdmf-zarr itself gives the place of the cached schema as a plain path.
  ReferenceForm reference_form(const std::string& attribute) const {
    return file_->references->is_hdmf() && attribute != ".specloc" ? ReferenceForm::hdmf_zarr
                                                                   : ReferenceForm::path;
  }

  /// Throws Errc::unsupported or Errc::not_found for a link that a listing cannot follow.
  bool leads_to_member(const std::string& link) const {
    if (link == "." || link == "..") fail(Errc::unsupported, "no path can hold its name");
    const Handle object = follow_link(*object_, link);
    if (!is_member(object)) return false;
    if (std::find(lineage_.begin(), lineage_.end(), address_of(object)) != lineage_.end()) {
      fail(Errc::unsupported, "found a link back to a group that contains it");
    }
    return true;
  }

  std::string name_for(const std::string& link) const {
    if (!link.starts_with(non_coordinate_prefix)) return link;
    const std::string name = link.substr(non_coordinate_prefix.size());
    const bool hides_dimension =
        !name.empty() && has_link(*object_, name) && !is_member(follow_link(*object_, name));
    return hides_dimension ? name : link;
  }

  std::shared_ptr<const ObjectNode> member(const std::string& name) const {
    if (is_array()) return nullptr;
    const Location place = location().child(name);
    return with_key(place.shown, [&]() -> std::shared_ptr<const ObjectNode> {
      for (const std::string& link : {name, std::string(non_coordinate_prefix) + name}) {
        if (!has_link(*object_, link)) break;
        Handle object = follow_link(*object_, link);
        if (is_member(object)) {
          return std::make_shared<const ObjectNode>(place, file_, std::move(object), lineage_);
        }
      }
      return nullptr;
    });
  }

  std::shared_ptr<OpenFile> file_;
  std::shared_ptr<const Handle> object_;
  std::vector<hobj_ref_t> lineage_;
  /// Created on first use. Guarded by the Lock.
  mutable std::shared_ptr<const Dataset> dataset_;
};

}  // namespace

NodePtr open_root(const Location& location, std::shared_ptr<const Blob> content) {
  const Lock lock;
  return with_key(location.shown, [&] {
    const auto file = std::make_shared<OpenFile>(std::move(content));
    Handle root(H5Gopen2(file->handle, "/", H5P_DEFAULT), "open the root group");
    return std::make_shared<const ObjectNode>(location, file, std::move(root),
                                              std::vector<hobj_ref_t>());
  });
}

}  // namespace omnizarr::hdf5
