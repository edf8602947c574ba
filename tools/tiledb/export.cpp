// From anything that omnizarr reads to TileDB.
#include "core/fill.hpp"
#include "core/local_paths.hpp"
#include "core/os/status.hpp"
#include "core/selection.hpp"
#include "core/text.hpp"
#include "omnizarr/group.hpp"
#include "omnizarr/tiles.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/process.hpp"
#include "tools/tiledb/commands.hpp"
#include "tools/tiledb/library.hpp"
#include "tools/tiledb/metadata.hpp"
#include "tools/tiledb/schema.hpp"

namespace omnizarr::cli::tdb {
namespace {

struct ExportArguments {
  std::string source;
  std::string destination;
  std::vector<std::string> filters;
  std::string attribute;
  bool overwrite = false;
};

/// A fixed_string element as UTF-8.
std::string unpadded(const void* element, std::size_t size) {
  std::u32string codes(size / 4, U'\0');
  std::memcpy(codes.data(), element, size);
  codes.erase(codes.find_last_not_of(U'\0') + 1);
  return to_utf8(codes);
}

std::string fill_of(const Array& array) {
  const std::string bytes = array.fill_bytes().value_or(Fill::unstated(array.data_type()).bytes());
  return array.data_type().kind() == Kind::fixed_string ? unpadded(bytes.data(), bytes.size())
                                                        : bytes;
}

bool has_cells(const Array& array) { return checked_product(to_dims(array.shape())) != 0; }

/// Returns the stored chunks if the array is so sparse that only they should be copied. TileDB's
/// fill value then stands for the others.
std::optional<std::vector<Selection>> few_chunks(const Array& array) {
  constexpr std::int64_t most_chunks = 100000;
  // TileDB has no empty fill value.
  if (array.rank() == 0 || fill_of(array).empty()) return std::nullopt;
  const std::int64_t places = checked_product(to_dims(array.grid_shape())).value_or(INT64_MAX);
  const auto few = static_cast<std::size_t>(std::min(places / 16, most_chunks));
  if (few == 0) return std::nullopt;
  std::vector<Selection> chunks;
  try {
    array.list_chunks([&](const ChunkIndex& index, std::uint64_t /*size*/) {
      if (chunks.size() <= few) chunks.push_back(array.chunk_selection(index));
    });
  } catch (const Error& error) {
    if (error.code() != Errc::unsupported) throw;
    return std::nullopt;
  }
  return chunks.size() <= few ? std::optional(chunks) : std::nullopt;
}

void copy_tile(const Array& array, const Selection& selection, DenseArray& destination) {
  const DataType type = array.data_type();
  const Region region = ResolvedSelection(selection, to_dims(array.shape())).region();
  const Region box = array.rank() == 0 ? Region::whole({1}) : region;
  if (type.is_variable_length()) {
    std::vector<std::string> strings(product(box.count));
    array.read_into(selection, {strings.data(), type, to_shape(region.count)},
                    {.stop = signal_stop()});
    return destination.write_strings(box, strings);
  }
  const Buffer cells(product(box.count, type.size()));
  array.read_into(selection, {cells.data(), type, to_shape(region.count)}, {.stop = signal_stop()});
  if (type.kind() != Kind::fixed_string) return destination.write(box, cells.span());
  std::vector<std::string> strings;
  for (std::size_t at = 0; at < cells.size(); at += type.size()) {
    strings.push_back(unpadded(cells.data() + at, type.size()));
  }
  destination.write_strings(box, strings);
}

void copy_cells(const Array& array, DenseArray& destination) {
  const std::size_t size = array.data_type().size();
  const std::vector<Selection> parts = few_chunks(array).value_or(std::vector<Selection>(1));
  std::uint64_t total = 0;
  for (const Selection& part : parts) total += element_count(array.shape_of(part), size) * size;
  ProgressBar progress(array.path());
  std::uint64_t done = 0;
  for (const Selection& part : parts) {
    for_each_tile(array, part, [&](const Tile& tile) {
      copy_tile(array, tile.selection, destination);
      progress.update(done += element_count(tile.shape) * size, total);
    });
  }
}

class Exporter {
 public:
  explicit Exporter(const ExportArguments& arguments) : attribute_(arguments.attribute) {
    for (const std::string& text : arguments.filters) filters_.push_back(parse_filter(text));
  }

  bool is_object(const std::string& path) const {
    return tiledb::Object::object(context_, path).type() != tiledb::Object::Type::Invalid;
  }

  void copy(const Array& array, const std::string& path) {
    reporting(Errc::io, array.path(), [&] {
      tiledb::Array::create(path, schema_for(array));
      DenseArray destination(context_, path, TILEDB_WRITE);
      ObjectText attributes(array.attributes_text());
      if (array.rank() != 0 && array.dimension_names()[0]) {
        attributes.remove("_ARRAY_DIMENSIONS");
      }
      Metadata metadata = to_metadata(attributes.text());
      if (array.rank() == 0 || !has_cells(array)) {
        metadata[shape_key] = {TILEDB_STRING_UTF8, to_string(array.shape())};
      }
      write_metadata(destination.array(), metadata);
      if (has_cells(array)) copy_cells(array, destination);
      destination.array().close();
    });
    quirks_.print(array.quirks());
  }

  void copy(const Group& group, const std::string& path) {
    reporting(Errc::io, group.path(), [&] {
      tiledb::Group::create(context_, path);
      tiledb::Group destination(context_, path, TILEDB_WRITE);
      for (const auto& [name, is_array] : group.children()) {
        const std::string member = fmt::format("{}/{}", path, name);
        if (name.starts_with("__")) {
          fail(Errc::unsupported, "TileDB reserves the name {}", quote_json(name));
        }
        is_array ? copy(group.open_array(name), member) : copy(group.open_group(name), member);
        destination.add_member(name, true, name);
      }
      write_metadata(destination, to_metadata(group.attributes_text()));
      destination.close();
    });
    quirks_.print(group.quirks());
  }

 private:
  tiledb::Domain domain_for(const Array& array) const {
    const Dims shape = array.rank() == 0 ? Dims{1} : to_dims(array.shape());
    const Dims chunks = array.rank() == 0 ? Dims{1} : to_dims(array.chunks());
    DimensionNames names = array.dimension_names();
    names.resize(shape.size());
    tiledb::Domain domain(context_);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      std::string name = names[axis].value_or("");
      if (!name.empty() && (name == attribute_ || domain.has_dimension(name))) {
        print_message(fmt::format("{}: the name {} is taken, so axis {} has none", array.path(),
                                  quote_json(name), axis));
        name.clear();
      }
      const std::int64_t length = std::max<std::int64_t>(shape[axis], 1);
      domain.add_dimension(tiledb::Dimension::create<std::int64_t>(
          context_, name.empty() ? anonymous_dimension(axis) : name, {0, length - 1},
          std::min(chunks[axis], length)));
    }
    return domain;
  }

  tiledb::ArraySchema schema_for(const Array& array) const {
    tiledb::FilterList filters(context_);
    for (const FilterChoice& choice : filters_.empty() ? filters_for(array) : filters_) {
      if (choice.type == TILEDB_FILTER_NONE) continue;
      tiledb::Filter filter(context_, choice.type);
      if (choice.level) filter.set_option(TILEDB_COMPRESSION_LEVEL, *choice.level);
      filters.add_filter(filter);
    }
    const CellType cell = cell_type(array.data_type());
    tiledb::Attribute attribute(context_, attribute_, cell.type, filters);
    attribute.set_cell_val_num(cell.count);
    if (const std::string fill = fill_of(array); !fill.empty()) {
      attribute.set_fill_value(fill.data(), fill.size());
    }
    tiledb::ArraySchema schema(context_, TILEDB_DENSE);
    schema.set_domain(domain_for(array)).add_attribute(attribute);
    return schema;
  }

  tiledb::Context context_;
  std::string attribute_;
  std::vector<FilterChoice> filters_;
  QuirkPrinter quirks_;
};

int run_export(const ExportArguments& arguments, const Context& context) {
  Exporter exporter(arguments);
  const ArrayOrGroup source = open(arguments.source, {.context = context});
  require_apart(arguments.source, arguments.destination);
  const std::string path = local_path(arguments.destination);
  const auto replaces = [&] {
    const bool is_taken = is_present(path);
    if (!is_taken || (arguments.overwrite && exporter.is_object(path))) return is_taken;
    throw Error(Errc::already_exists,
                exporter.is_object(path) ? "a TileDB array or group is there; ask to overwrite it"
                                         : "something is there that is no TileDB array or group",
                arguments.destination);
  };
  write_output_folder(path, replaces, [&](const std::string& staged) {
    source.is_array() ? exporter.copy(source.array(), staged)
                      : exporter.copy(source.group(), staged);
  });
  return exit_done;
}

}  // namespace

void add_export(CommandLine& line) {
  const auto arguments = std::make_shared<ExportArguments>();
  line.add("export", "Copy an array or group that omnizarr reads to dense TileDB arrays")
      .argument("SOURCE", arguments->source, "The array or group")
      .argument("TILEDB", arguments->destination, "The new TileDB array or group")
      .argument("--filter", arguments->filters,
                "shuffle, bitshuffle, zstd, gzip:9 or none; repeat it for a chain. By default "
                "those nearest to the source's codecs")
      .argument("--attribute", arguments->attribute,
                "The name of the attribute that holds the values. By default it has none")
      .flag("--overwrite", arguments->overwrite, "Replace a TileDB array or group that is there")
      .examples({"export scan.zarr scan.tiledb",
                 "export scan.h5/raw raw.tiledb --filter shuffle --filter zstd:3"})
      .runs([arguments](const Context& context) { return run_export(*arguments, context); });
}

}  // namespace omnizarr::cli::tdb
