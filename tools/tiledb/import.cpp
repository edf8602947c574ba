// From TileDB to Zarr.
#include <tiledb/tiledb_experimental>

#include "core/fill.hpp"
#include "core/selection.hpp"
#include "omnizarr/build.hpp"
#include "omnizarr/tiles.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/process.hpp"
#include "tools/tiledb/commands.hpp"
#include "tools/tiledb/library.hpp"
#include "tools/tiledb/members.hpp"
#include "tools/tiledb/metadata.hpp"
#include "tools/tiledb/schema.hpp"

namespace omnizarr::cli::tdb {
namespace {

struct ImportArguments {
  std::string source;
  std::string destination;
  LayoutArguments layout;
  bool overwrite = false;
};

std::vector<FilterChoice> filters_of(const tiledb::Attribute& attribute) {
  const tiledb::FilterList list = attribute.filter_list();
  std::vector<FilterChoice> filters;
  for (std::uint32_t i = 0; i < list.nfilters(); ++i) {
    tiledb::Filter filter = list.filter(i);
    filters.push_back({filter.filter_type()});
    if (filters.back().type == TILEDB_FILTER_GZIP || filters.back().type == TILEDB_FILTER_ZSTD) {
      filters.back().level = filter.get_option<std::int32_t>(TILEDB_COMPRESSION_LEVEL);
    }
  }
  return filters;
}

std::string fill_text_of(const tiledb::Attribute& attribute, const DataType& type,
                         std::optional<Format> format) {
  const void* value = nullptr;
  std::uint64_t size = 0;
  attribute.get_fill_value(&value, &size);
  const std::string_view bytes(static_cast<const char*>(value), size);
  return fill_text(bytes, type, {.v2 = format == Format::v2});
}

DimensionNames names_of(const tiledb::ArraySchema& schema, Format format) {
  DimensionNames names;
  bool any_named = false;
  for (const tiledb::Dimension& dimension : schema.domain().dimensions()) {
    const std::string name = dimension.name();
    const bool is_named = !name.empty() && name != anonymous_dimension(names.size());
    any_named = any_named || is_named;
    names.push_back(is_named || format == Format::v2 ? std::optional(name) : std::nullopt);
  }
  return any_named ? names : DimensionNames();
}

/// Where a new array or group goes: to a path, or into a group that is being imported.
class Destination {
 public:
  Destination(std::string path, ArrayOptions layout)
      : name_(std::move(path)), layout_(std::move(layout)) {}

  Destination member(const Group& parent, const std::string& name) const {
    if (name.empty() || name.find('/') != std::string::npos || name.starts_with("__") ||
        name.starts_with(".z") || name == "zarr.json" ||
        name.find_first_not_of('.') == std::string::npos) {
      fail(Errc::unsupported, "a member of a Zarr group cannot be named {}", quote_json(name));
    }
    Destination place(name, layout_);
    place.parent_ = parent;
    place.layout_.format = parent.format();
    return place;
  }

  /// The options that the command line gives for every array.
  const ArrayOptions& layout() const { return layout_; }

  void add_array(const ArrayOptions& options, const std::function<void(const Array&)>& fill) const {
    if (parent_) {
      build_array(*parent_, name_, options, fill);
    } else {
      ArrayOrGroup(build_array(name_, options, fill)).flush();
    }
  }

  void add_group(const std::function<void(const Group&)>& fill) const {
    const GroupOptions options{
        .format = layout_.format, .overwrite = layout_.overwrite, .context = layout_.context};
    if (parent_) {
      build_group(*parent_, name_, options, fill);
    } else {
      ArrayOrGroup(build_group(name_, options, fill)).flush();
    }
  }

 private:
  std::optional<Group> parent_;
  std::string name_;  ///< The name within the parent, or else the path.
  ArrayOptions layout_;
};

template <class Handle>
void set_attributes(const Handle& node, const ObjectText& attributes) {
  if (!attributes.members().empty()) node.update_attributes_text(attributes.text());
}

/// Copies the cells of `box` to `selection`, which selects as many elements.
void copy_box(DenseArray& source, const std::string& attribute, const Region& box,
              const Array& array, const Selection& selection) {
  const DataType type = array.data_type();
  const Shape shape = array.shape_of(selection);
  if (type.is_variable_length())
    return array.write(selection, {source.read_strings(attribute, box).data(), type, shape},
                       {.stop = signal_stop()});
  const Buffer cells(product(box.count, type.size()));
  source.read(attribute, box, cells.span());
  array.write(selection, {cells.data(), type, shape}, {.stop = signal_stop()});
}

void import_cells(DenseArray& source, const std::string& attribute, const Array& array) {
  const std::size_t size = array.data_type().size();
  ProgressBar progress(array.path());
  std::uint64_t done = 0;
  for (const Region& written : source.written_boxes()) {
    const std::uint64_t total = done + product(written.count, size);
    const auto copy_tile = [&](const Tile& tile) {
      const Region box = ResolvedSelection(tile.selection, to_dims(array.shape())).region();
      copy_box(source, attribute, box, array, tile.selection);
      progress.update(done += product(box.count, size), total);
    };
    for_each_tile(array, selection_of(written), copy_tile, {.unit = TileUnit::shard});
  }
}

class Importer {
 public:
  void copy(const std::string& uri, const Destination& destination) {
    const std::string path = local_path(uri);
    reporting(Errc::corrupt_data, path, [&] {
      const tiledb::Object::Type type = tiledb::Object::object(context_, path).type();
      if (type == tiledb::Object::Type::Array) return copy_array(path, destination);
      if (type == tiledb::Object::Type::Group) return copy_group(path, destination);
      fail(Errc::not_found, "there is no TileDB array or group");
    });
  }

 private:
  void copy_group(const std::string& path, const Destination& destination) {
    tiledb::Group source(context_, path, TILEDB_READ);
    destination.add_group([&](const Group& group) {
      copy_members(finder_.enter(source, path), group, destination);
      finder_.leave();
      set_attributes(group, to_attributes(read_metadata(source), path));
    });
  }

  void copy_members(const std::vector<Member>& members, const Group& group,
                    const Destination& destination) {
    for (const Member& member : members) {
      const Destination place =
          with_key(member.path, [&] { return destination.member(group, member.name); });
      if (member.contents.empty()) {
        copy(member.path, place);
      } else {
        place.add_group([&](const Group& folder) { copy_members(member.contents, folder, place); });
      }
    }
  }

  /// An array of several attributes becomes a group with an array for each.
  void copy_array(const std::string& path, const Destination& destination) {
    DenseArray source(context_, path, TILEDB_READ);
    const Metadata metadata = read_metadata(source.array());
    ObjectText attributes = to_attributes(metadata, path);
    if (const auto origin = source.origin_text()) attributes.set("tiledb_origin", *origin);
    std::uint64_t labels = 0;
    context_.handle_error(tiledb_array_schema_get_dimension_label_num(
        context_.ptr().get(), source.schema().ptr().get(), &labels));
    if (labels != 0) print_message(path + ": its dimension labels are left out");
    for (const Member& inner : finder_.find_in_folder(path, true)) {
      print_message(inner.path + ": it lies in the folder of an array, and is left out");
    }

    if (source.schema().attribute_num() == 1) {
      return copy_attribute(source, source.schema().attribute(0U), metadata, attributes,
                            destination);
    }
    destination.add_group([&](const Group& group) {
      for (unsigned i = 0; i < source.schema().attribute_num(); ++i) {
        const tiledb::Attribute attribute = source.schema().attribute(i);
        copy_attribute(source, attribute, {}, {}, destination.member(group, attribute.name()));
      }
      set_attributes(group, attributes);
    });
  }

  void copy_attribute(DenseArray& source, const tiledb::Attribute& attribute,
                      const Metadata& metadata, const ObjectText& attributes,
                      const Destination& destination) const {
    ArrayOptions options = with_step("attribute " + quote_json(attribute.name()), [&] {
      return options_for(source, attribute, destination.layout());
    });
    const auto true_shape = metadata.find(shape_key);
    if (true_shape != metadata.end()) {
      options.shape = to_shape(JsonCursor::parse(true_shape->second.bytes).dims(0));
      if (options.shape.empty()) options.chunks = options.shards = {};
    }
    destination.add_array(options, [&](const Array& array) {
      set_attributes(array, attributes);
      const DimensionNames names = names_of(source.schema(), array.format());
      if (!names.empty()) array.set_dimension_names(names);
      if (true_shape == metadata.end()) return import_cells(source, attribute.name(), array);
      // `export` stores an array that has no axes, or no elements, as a single cell.
      if (array.size() != 0) copy_box(source, attribute.name(), Region::whole({1}), array, {});
    });
  }

  ArrayOptions options_for(const DenseArray& source, const tiledb::Attribute& attribute,
                           ArrayOptions options) const {
    if (attribute.nullable()) fail(Errc::unsupported, "it is nullable, and Zarr has no nulls");
    if (tiledb::AttributeExperimental::get_enumeration_name(context_, attribute)) {
      fail(Errc::unsupported, "it is an enumeration, which Zarr lacks");
    }
    options.shape = source.shape();
    options.data_type = zarr_type({attribute.type(), attribute.cell_val_num()});
    options.fill_value = fill_text_of(attribute, options.data_type, options.format);
    if (options.chunks.empty()) options.chunks = source.tile_shape();
    if (options.codecs.empty()) options.codecs = codecs_for(filters_of(attribute));
    return options;
  }

  tiledb::Context context_;
  MemberFinder finder_{context_};
};

int run_import(const ImportArguments& arguments, const Context& context) {
  ArrayOptions layout = arguments.layout.parse();
  layout.context = context;
  layout.overwrite = arguments.overwrite;
  require_apart(arguments.source, arguments.destination);
  const DeferredSignals deferred;
  Importer().copy(arguments.source, {arguments.destination, layout});
  return exit_done;
}

}  // namespace

void add_import(CommandLine& line) {
  const auto arguments = std::make_shared<ImportArguments>();
  Command command = line.add("import", "Copy a dense TileDB array, or a group of them, to Zarr");
  command.argument("TILEDB", arguments->source, "The TileDB array or group")
      .argument("ZARR", arguments->destination, "The new Zarr array or group");
  arguments->layout.declare(command);
  command.flag("--overwrite", arguments->overwrite, "Replace a Zarr array or group that is there")
      .examples({"import scan.tiledb scan.zarr", "import scan.tiledb old.zarr --format 2"})
      .runs([arguments](const Context& context) { return run_import(*arguments, context); });
}

}  // namespace omnizarr::cli::tdb
