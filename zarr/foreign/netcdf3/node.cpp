#include "zarr/foreign/netcdf3/node.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "codecs/chain_builder.hpp"
#include "core/bytes.hpp"
#include "core/context.hpp"
#include "core/error.hpp"
#include "core/json_text.hpp"
#include "zarr/foreign/netcdf3/slabs.hpp"
#include "zarr/metadata/typed_attributes.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr::netcdf3 {
namespace {

/// A whole number keeps its ".0", so that a reader of the JSON still takes it as a float.
std::string attribute_number_text(std::string_view element, const DataType& type) {
  if (type.kind() != Kind::floating) return fill_text(element, type, {});
  const std::byte* bytes = as_bytes(element).data();
  const double number = type.size() == 4 ? load_le<float>(bytes) : load_le<double>(bytes);
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  const std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// As the netCDF library presents it, an attribute with one value is that value, and not a list.
std::string attribute_text(const Attribute& attribute) {
  if (attribute.type.kind() == Kind::fixed_bytes) return quote_json(decoded_text(attribute.values));
  const std::string_view values = attribute.values;
  const std::size_t size = attribute.type.size();
  std::string text;
  for (std::size_t at = 0; at < values.size(); at += size)
    text.append(at == 0 ? "" : ", ")
        .append(attribute_number_text(values.substr(at, size), attribute.type));
  return values.size() == size ? text : "[" + text + "]";
}

std::string object_of(const std::vector<Attribute>& attributes) {
  ObjectText object;
  for (const Attribute& attribute : attributes)
    object.add(attribute.name, attribute_text(attribute));
  return object.text();
}

/// The netCDF library's default fill value is reported as none, because xarray would mask it.
Fill stated_fill(const Variable& variable) {
  const auto found = std::ranges::find(variable.attributes, "_FillValue", &Attribute::name);
  const bool is_stated = found != variable.attributes.end() && found->type == variable.type &&
                         found->values.size() == variable.type.size();
  return is_stated ? Fill::of(variable.type, found->values) : Fill::unstated(variable.type);
}

class VariableNode final : public Node, public TypedAttributes {
 public:
  VariableNode(Location location, std::shared_ptr<const OpenFile> file, const Variable& variable)
      : Node(std::move(location), Format::netcdf3, true),
        file_(std::move(file)),
        variable_(variable) {}

  std::string document() const override {
    return ObjectText()
        .add("shape", to_string(lengths()))
        .add("data_type", quote_json(variable_.type.name()))
        .add("layout", variable_.has_records ? R"("records")" : R"("contiguous")")
        .text();
  }

  std::string attributes_text(QuirkLog& /*quirks*/) const override {
    return object_of(variable_.attributes);
  }

  bool is_float32_attribute(const std::string& name) const override {
    const auto found = std::ranges::find(variable_.attributes, name, &Attribute::name);
    return found != variable_.attributes.end() && found->type == DataType::of<float>();
  }

  ArrayMetadata array_metadata(const CodecEnvironment& environment,
                               QuirkLog& /*quirks*/) const override {
    return with_key(location().shown, [&] {
      const Dims shape = to_dims(lengths());
      const Dims slab = slab_shape(shape, variable_.type.size());
      ChainBuilder builder({variable_.type, stated_fill(variable_)}, slab, environment);
      builder.add_implied_bytes(ByteOrder::big_endian(variable_.type));
      DimensionNames names;
      names.reserve(shape.size());
      for (const std::size_t id : variable_.dimensions)
        names.emplace_back(file_->header.dimensions[id].name);
      return ArrayMetadata{shape, ChunkGrid::regular(slab), KeyEncoding(), builder.finish(),
                           std::move(names)};
    });
  }

  std::shared_ptr<const ChunkSource> chunk_source(const ArrayMetadata& metadata) const override {
    return slabs_of(file_, variable_, metadata.shape, location().shown);
  }

  std::vector<std::string> child_names(QuirkLog& /*quirks*/) const override { return {}; }
  NodePtr child(const std::string& /*path*/) const override { return nullptr; }

 private:
  Shape lengths() const {
    Shape shape;
    shape.reserve(variable_.dimensions.size());
    for (const std::size_t id : variable_.dimensions)
      shape.push_back(file_->header.dimensions[id].length);
    return shape;
  }

  std::shared_ptr<const OpenFile> file_;
  const Variable& variable_;
};

class FileNode final : public Node {
 public:
  FileNode(Location location, std::shared_ptr<const OpenFile> file)
      : Node(std::move(location), Format::netcdf3, false), file_(std::move(file)) {}

  std::string document() const override {
    return ObjectText().add("version", fmt::format(R"("CDF-{}")", file_->header.version)).text();
  }

  std::string attributes_text(QuirkLog& /*quirks*/) const override {
    return object_of(file_->header.attributes);
  }

  ArrayMetadata array_metadata(const CodecEnvironment& /*environment*/,
                               QuirkLog& /*quirks*/) const override {
    throw Error(Errc::invalid_argument, "found a group, expected an array", location().shown);
  }

  std::vector<std::string> child_names(QuirkLog& quirks) const override {
    std::vector<std::string> names;
    for (const Variable& variable : file_->header.variables) {
      if (is_key(variable.name) && variable.name.find('/') == std::string::npos) {
        names.push_back(variable.name);
      } else {
        quirks.note(QuirkId::stray_file, "it is left out: no path can hold its name",
                    location().show(variable.name));
      }
    }
    return names;
  }

  NodePtr child(const std::string& path) const override {
    const std::vector<Variable>& variables = file_->header.variables;
    const auto found = std::ranges::lower_bound(variables, path, {}, &Variable::name);
    if (found == variables.end() || found->name != path) return nullptr;
    return std::make_shared<VariableNode>(location().child(path), file_, *found);
  }

 private:
  std::shared_ptr<const OpenFile> file_;
};

}  // namespace

NodePtr open_root(const Location& location, std::shared_ptr<const Blob> content,
                  const Context& context) {
  Header header = with_key(location.shown, [&] { return read_header(*content); });
  const unsigned requests = location.store->concurrent_requests();
  const bool may_overlap = Access::of(context).scheduler.may_use_own_threads();
  return std::make_shared<FileNode>(
      location, std::make_shared<const OpenFile>(OpenFile{std::move(content), std::move(header),
                                                          requests, may_overlap ? requests : 1}));
}

}  // namespace omnizarr::netcdf3
