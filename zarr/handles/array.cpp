// Opening and creating arrays, and their metadata.
#include <nlohmann/json.hpp>

#include "core/cast.hpp"
#include "core/json_outline.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/hierarchy/attributes.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/open/open_node.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view v2_names_attribute = "_ARRAY_DIMENSIONS";

/// An attribute may hold any JSON. Only a list with an entry for each axis gives names.
DimensionNames names_in(const Json& list, std::size_t rank) {
  DimensionNames names;
  if (!list.is_array() || list.size() != rank) return names;
  for (const Json& name : list) {
    names.push_back(name.is_string() ? std::optional(name.get<std::string>()) : std::nullopt);
  }
  return names;
}

/// NCZarr lists the paths of the dimensions: among the attributes, or formerly in `.zarray`.
DimensionNames nczarr_names(const Json& document, std::size_t rank) {
  const Json array = document.value("_nczarr_array", document.value("_NCZARR_ARRAY", Json()));
  if (!array.is_object()) return {};
  DimensionNames names =
      names_in(array.value("dimension_references", array.value("dimrefs", Json())), rank);
  for (std::optional<std::string>& name : names) {
    if (name) name->erase(0, name->rfind('/') + 1);
  }
  return names;
}

/// Keeps the attributes that may hold the names of dimensions.
JsonOutline::Part outline_names(std::string_view name, int /*depth*/) {
  const bool has_names =
      name == v2_names_attribute || name == "_nczarr_array" || name == "_NCZARR_ARRAY";
  return has_names ? JsonOutline::Part::everything : JsonOutline::Part::nothing;
}

Array create_at(const Location& location, const ArrayOptions& options) {
  const AuthoredArray array = with_key(location.shown, [&] {
    return author_array(options, inherited_format(location), Access::of(options.context).options);
  });
  return create_array_node(location, array, options.overwrite,
                           {.durable = options.durable, .context = options.context});
}

}  // namespace

Array open_array(const std::string& path, const OpenOptions& options) {
  return array_handle(open_node(path, options), options);
}

Array open_array(std::shared_ptr<Store> store, const std::string& path,
                 const OpenOptions& options) {
  return array_handle(open_node(locate(std::move(store), path), options), options);
}

Array create_array(const std::string& path, const ArrayOptions& options) {
  return create_at(locate(path, Mode::read_write, options.context), options);
}

Array create_array(std::shared_ptr<Store> store, const std::string& path,
                   const ArrayOptions& options) {
  return create_at(locate(std::move(store), path), options);
}

std::string Array::path() const { return impl_->state()->node->location().shown; }
Format Array::format() const { return impl_->state()->node->format(); }
Shape Array::shape() const { return to_shape(impl_->state()->metadata.shape); }
std::size_t Array::rank() const { return impl_->state()->metadata.shape.size(); }
std::uint64_t Array::size() const { return element_count(shape()); }
DataType Array::data_type() const { return impl_->state()->metadata.type(); }
Shape Array::chunks() const { return to_shape(impl_->state()->metadata.read_chunk_shape()); }
std::vector<Quirk> Array::quirks() const { return impl_->quirks.entries(); }
Json Array::metadata() const { return parse_json(impl_->state()->node->document()); }

Shape Array::shards() const {
  const auto state = impl_->state();
  return state->metadata.codecs->sharding() != nullptr
             ? to_shape(state->metadata.grid.largest_chunk())
             : Shape();
}

void Array::copy_fill(void* element, const DataType& type) const {
  const auto state = impl_->state();
  with_key(path(), [&] {
    if (!is_same_in_memory(state->metadata.type(), type)) {
      fail(Errc::invalid_argument, "the fill value is of type {}, not {}",
           state->metadata.type().name(), type.name());
    }
  });
  const std::string bytes = state->metadata.fill().bytes();
  if (type.is_variable_length()) {
    *static_cast<std::string*>(element) = bytes;
  } else {
    bytes.copy(static_cast<char*>(element), type.size());
  }
}

std::optional<std::string> Array::fill_bytes() const {
  const Fill fill = impl_->state()->metadata.fill();
  return fill.is_stated() ? std::optional(fill.bytes()) : std::nullopt;
}

std::vector<ChunkRun> Array::chunk_lengths(std::size_t axis) const {
  const auto state = impl_->state();
  const ArrayMetadata& metadata = state->metadata;
  if (axis >= metadata.shape.size()) {
    throw Error(
        Errc::invalid_argument,
        fmt::format("there is no axis {} in an array of rank {}", axis, metadata.shape.size()),
        path());
  }
  const std::vector<GridAxis::Run>& runs = metadata.grid.axes[axis].runs();
  const std::int64_t total = metadata.grid.chunk_counts(metadata.shape)[axis];
  std::vector<ChunkRun> lengths;
  for (std::size_t i = 0; i < runs.size() && runs[i].first < total; ++i) {
    const std::int64_t end = i + 1 < runs.size() ? std::min(runs[i + 1].first, total) : total;
    lengths.push_back({static_cast<std::uint64_t>(runs[i].length),
                       static_cast<std::uint64_t>(end - runs[i].first)});
  }
  return lengths;
}

Json Array::attributes() const { return parse_json(attributes_text()); }

std::string Array::attributes_text() const {
  return impl_->state()->node->attributes_text(impl_->quirks);
}

void Array::update_attributes(const Json& changes, const std::vector<std::string>& removed) const {
  const std::lock_guard lock(impl_->editing());
  impl_->set_node(omnizarr::update_attributes(*reloaded(*impl_)->node, impl_->options.durable,
                                              changes, removed));
}

void Array::update_attributes_text(std::string_view changes,
                                   const std::vector<std::string>& removed) const {
  const std::lock_guard lock(impl_->editing());
  impl_->set_node(omnizarr::update_attributes_text(*reloaded(*impl_)->node, impl_->options.durable,
                                                   changes, removed));
}

DimensionNames Array::dimension_names() const {
  const auto state = impl_->state();
  DimensionNames names = state->metadata.dimension_names;
  if (names.empty() && format() == Format::v2) {
    const Json stored = parse_json(JsonOutline(Bytes(attributes_text()), outline_names).text());
    names = names_in(stored.value(v2_names_attribute, Json()), rank());
    if (names.empty()) names = nczarr_names(stored, rank());
    if (names.empty()) names = nczarr_names(metadata(), rank());
  }
  names.resize(state->metadata.shape.size());
  return names;
}

void Array::set_dimension_names(const DimensionNames& names) const {
  const std::lock_guard lock(impl_->editing());
  const NodePtr node = reloaded(*impl_)->node;
  const bool is_v2 = node->format() == Format::v2;
  const std::string_view member = is_v2 ? v2_names_attribute : "dimension_names";
  const std::string text = names.empty() ? "" : with_key(path(), [&] {
    return author_dimension_names(names, rank(), format());
  });
  impl_->set_node((is_v2 ? edit_attributes : edit_metadata)(
      *node, impl_->options.durable, [&](ObjectText& object) {
        text.empty() ? object.remove(member) : object.set(member, text);
      }));
}

}  // namespace omnizarr
