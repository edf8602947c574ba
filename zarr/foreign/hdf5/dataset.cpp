#include "zarr/foreign/hdf5/dataset.hpp"

#include <algorithm>
#include <array>

#include "core/blob.hpp"
#include "core/stop.hpp"
#include "zarr/foreign/hdf5/chunk_index.hpp"
#include "zarr/foreign/hdf5/links.hpp"
#include "zarr/foreign/hdf5/string_slabs.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_properties = "read the dataset's properties";
constexpr std::string_view reading_values = "read the chunk";
constexpr std::int64_t slab_bytes = std::int64_t{4} << 20;

void require_own_storage(hid_t properties) {
  if (check(H5Pget_external_count(properties), reading_properties) == 0) return;
  std::array<char, 256> file{};
  check(H5Pget_external(properties, 0, file.size() - 1, file.data(), nullptr, nullptr),
        reading_properties);
  fail(Errc::unsupported,
       "the values are in external storage, the file {}, which is not followed; h5repack -l CONTI "
       "copies them in",
       quote_json(file.data()));
}

/// Opens each source of a virtual dataset, because libhdf5 silently returns fill values for a
/// source that it cannot open.
void require_sources(hid_t dataset, hid_t properties) {
  std::size_t count = 0;
  check(H5Pget_virtual_count(properties, &count), reading_properties);
  const Handle root(H5Gopen2(dataset, "/", H5P_DEFAULT), reading_properties);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string file = get_text(reading_properties, [&](char* text, std::size_t size) {
      return H5Pget_virtual_filename(properties, i, text, size);
    });
    if (file != ".") {
      fail(Errc::unsupported,
           "found a virtual dataset with values in the file {}, which is not followed; h5repack -l "
           "CONTI copies them in",
           quote_json(file));
    }
    const std::string name = get_text(reading_properties, [&](char* text, std::size_t size) {
      return H5Pget_virtual_dsetname(properties, i, text, size);
    });
    with_step("virtual source " + quote_json(name), [&] {
      const Handle source(H5Dget_create_plist(follow_link(root, name)), reading_properties);
      if (H5Pget_layout(source) == H5D_VIRTUAL) fail(Errc::unsupported, "it is virtual too");
      require_own_storage(source);
    });
  }
}

H5D_layout_t checked_layout(hid_t dataset, hid_t properties) {
  const H5D_layout_t layout = check(H5Pget_layout(properties), reading_properties);
  require_own_storage(properties);
  if (layout == H5D_VIRTUAL) require_sources(dataset, properties);
  return layout;
}

/// Reads the fill value, in native byte order, and calls `visit` with each of its items. HDF5's
/// default of zeros counts as no fill value, because xarray treats a stated one as the mark of
/// missing data.
void visit_fill(const Dataset& dataset, FunctionRef<void(const std::byte*)> visit) {
  const ElementType& element = dataset.element;
  H5D_fill_value_t state{};
  check(H5Pfill_value_defined(dataset.properties, &state), reading_properties);
  if (state != H5D_FILL_VALUE_USER_DEFINED) return;
  const Handle scalar(H5Screate(H5S_SCALAR), reading_properties);
  Elements value(element.in_memory, scalar);
  check(H5Pget_fill_value(dataset.properties, element.in_memory, value.data()),
        "read the fill value");
  const auto count = static_cast<std::size_t>(product(element.shape));
  const std::size_t size = H5Tget_size(element.in_memory) / count;
  element.stored.order.apply(value.data(), count, size);
  for (std::size_t i = 0; i < count; ++i) visit(value.data() + i * size);
}

std::string presented_bytes(const Dataset& dataset, const std::byte* item) {
  const DataType& type = dataset.stored.type;
  std::string bytes;
  if (type.is_variable_length()) {
    return std::string(
        text_at(dataset.element.texts.front().source, item, *dataset.references, bytes));
  }
  if (!dataset.text_fields) return {reinterpret_cast<const char*>(item), type.size()};
  bytes.resize(type.size());
  dataset.text_fields->widen(item, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

Fill fill_of(const Dataset& dataset) {
  std::optional<std::string> first;
  bool items_differ = false;
  visit_fill(dataset, [&](const std::byte* item) {
    const std::string bytes = presented_bytes(dataset, item);
    if (!first) first = bytes;
    items_differ = items_differ || bytes != *first;
  });
  if (items_differ) {
    return Fill::unusable(Error(Errc::unsupported, "the items of the fill value differ"));
  }
  return first ? Fill::of(dataset.stored.type, *first) : Fill::unstated(dataset.stored.type);
}

/// Measures the stored chunks alone, so a sparse dataset of any shape takes little time.
void measure_text_fields(const Dataset& dataset, TextFields& fields) {
  visit_fill(dataset, [&](const std::byte* record) { fields.measure(record); });
  list_chunks(dataset, [&](const Dims& index, std::uint64_t /*size*/) {
    require_no_stop(current_stop().token);
    with_step("chunk " + to_string(index), [&] {
      dataset.visit_chunk(index, [&](std::size_t /*position*/, const std::byte* record) {
        fields.measure(record);
      });
    });
  });
}

/// How many elements make a slab. Until its fields are measured, a record's texts count as short.
std::int64_t elements_per_slab(const Dataset& dataset) {
  constexpr std::size_t short_text = 128;
  const std::int64_t items = product(dataset.element.shape);
  if (dataset.stored.type.is_variable_length()) {
    return strings_per_slab(dataset, slab_bytes) / items;
  }
  const std::size_t text = dataset.text_fields ? dataset.text_fields->count() * short_text : 0;
  return slab_bytes / static_cast<std::int64_t>(std::max(dataset.stored.type.size(), text)) / items;
}

/// A slab spans the last axes in full, and the first axis that does not fit is cut into equal
/// parts.
Dims slab_shape(const Dataset& dataset) {
  const Dims& shape = dataset.extent;
  Dims slab(shape.size(), 1);
  std::int64_t room = elements_per_slab(dataset);
  for (std::size_t axis = shape.size(); axis-- > 0 && room > 1;) {
    const std::int64_t length = std::max<std::int64_t>(shape[axis], 1);
    slab[axis] = divide_up(length, divide_up(length, room));
    room /= length;
  }
  return slab;
}

Dims stored_chunk_shape(hid_t properties, std::size_t rank) {
  Sizes lengths(H5S_MAX_RANK);
  lengths.resize(check(H5Pget_chunk(properties, H5S_MAX_RANK, lengths.data()), reading_properties));
  const Dims shape = from_sizes(lengths);
  if (shape.size() != rank || checked_product(shape) == 0) {
    fail(Errc::corrupt_data, "found the chunk shape {} in a dataset of rank {}", to_string(shape),
         rank);
  }
  return shape;
}

bool filters_edge_chunks(hid_t properties) {
  unsigned options = 0;
  check(H5Pget_chunk_opts(properties, &options), reading_properties);
  return (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) == 0;
}

/// Throws if the dataspace does not match the number of stored bytes, which means that the file is
/// damaged.
void require_stored_shape(const Dataset& dataset) {
  const std::uint64_t stored = H5Dget_storage_size(*dataset.handle);
  if (stored == 0) return;
  require_range(0, stored, dataset.content->size());
  // An element with text has another size in the file than its type reports.
  const bool is_fixed = dataset.element.texts.empty();
  const auto needed =
      checked_product(dataset.extent, is_fixed ? H5Tget_size(dataset.file_type) : 1);
  if (!needed ||
      (is_fixed ? std::cmp_not_equal(*needed, stored) : std::cmp_greater(*needed, stored))) {
    fail(Errc::corrupt_data, "the {} bytes stored do not suit the shape {}", stored,
         to_string(dataset.extent));
  }
}

Dims joined(const Dims& first, const Dims& second) {
  Shape all = to_shape(first);
  all.insert(all.end(), second.begin(), second.end());
  return to_dims(all);
}

/// A dataspace of one whole chunk, without the axes of an array type.
Handle chunk_space(const Dataset& dataset) {
  const Sizes lengths(dataset.chunk_shape.begin(),
                      dataset.chunk_shape.begin() + dataset.extent.size());
  return {H5Screate_simple(lengths.size(), lengths.data(), nullptr), reading_values};
}

Dims part_within_dataspace(const Dataset& dataset, const Dims& index) {
  Dims part = dataset.chunk_shape;
  for (std::size_t axis = 0; axis < dataset.extent.size(); ++axis) {
    part[axis] = std::min(part[axis], dataset.extent[axis] - index[axis] * part[axis]);
  }
  return part;
}

}  // namespace

Dataset::Dataset(std::shared_ptr<const Handle> dataset, std::shared_ptr<const Blob> file_content,
                 std::shared_ptr<References> file_references, const Dims& presented_shape)
    : handle(std::move(dataset)),
      content(std::move(file_content)),
      references(std::move(file_references)),
      properties(H5Dget_create_plist(*handle), reading_properties),
      layout(checked_layout(*handle, properties)),
      file_type(H5Dget_type(*handle), reading_properties),
      element(element_type(file_type)),
      stored(element.stored),
      fill(Fill::unstated(stored.type)),
      filters(layout == H5D_CHUNKED ? filters_of(properties) : std::vector<Filter>()),
      extent(shape_of_dataset(*handle)),
      shape(joined(presented_shape, element.shape)) {
  if (layout == H5D_CONTIGUOUS || layout == H5D_COMPACT) require_stored_shape(*this);
  const bool is_chunked = layout == H5D_CHUNKED;
  if (element.has_text_fields()) text_fields.emplace(element, *references);
  chunk_shape =
      joined(is_chunked ? stored_chunk_shape(properties, extent.size()) : slab_shape(*this),
             element.shape);
  if (text_fields) {
    measure_text_fields(*this, *text_fields);
    stored = {text_fields->type(), {}};
    if (!is_chunked) chunk_shape = joined(slab_shape(*this), element.shape);
  }
  fill = fill_of(*this);
  is_raw = element.texts.empty() && H5Tequal(file_type, element.in_memory) > 0 &&
           presented_shape == extent &&
           (is_chunked ? have_codecs(filters) && filters_edge_chunks(properties)
                       : layout == H5D_CONTIGUOUS);
}

void Dataset::read_chunk(const Dims& index, std::byte* out) const {
  const Handle file(H5Dget_space(*handle), reading_values);
  const Handle memory = chunk_space(*this);
  if (!extent.empty()) {
    const Sizes origin = origin_of(*this, index);
    const Sizes cut = to_sizes(part_within_dataspace(*this, index));
    const Sizes zeros(origin.size(), 0);
    check(H5Sselect_hyperslab(file, H5S_SELECT_SET, origin.data(), nullptr, cut.data(), nullptr),
          reading_values);
    check(H5Sselect_hyperslab(memory, H5S_SELECT_SET, zeros.data(), nullptr, cut.data(), nullptr),
          reading_values);
  }
  if (H5Dread(*handle, element.in_memory, memory, file, H5P_DEFAULT, out) >= 0) return;
  rethrow_deferred();
  const std::string reason = failure_reason();
  for (const Filter& filter : filters) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    fail(Errc::unsupported,
         "libhdf5 lacks filter {} ({}); set HDF5_PLUGIN_PATH to a folder with its plugin",
         filter.id, quote_json(filter.name));
  }
  fail(Errc::corrupt_data, "cannot {}: {}", reading_values, reason);
}

void Dataset::visit_chunk(const Dims& index, FunctionRef<void(std::size_t, const std::byte*)> visit,
                          FunctionRef<void()> finish) const {
  const Handle space = chunk_space(*this);
  Elements elements(element.in_memory, space);
  read_chunk(index, elements.data());
  const std::size_t size = H5Tget_size(element.in_memory) / product(element.shape);
  element.stored.order.apply(elements.data(), product(chunk_shape), size);
  const Dims part = part_within_dataspace(*this, index);
  const std::int64_t count = product(part);
  const bool is_whole = part == chunk_shape;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::size_t position = is_whole ? i : ravel(unravel(i, part), chunk_shape);
    visit(position, elements.data() + position * size);
  }
  finish();
}

std::shared_ptr<const CodecChain> Dataset::codecs(const CodecEnvironment& environment,
                                                  unsigned mask) const {
  const DataType& type = stored.type;
  ChainBuilder builder({type, fill}, chunk_shape, environment);
  if (type.is_variable_length()) {
    const JsonCursor settings = JsonCursor::parse("{}");
    builder.add(settings, type.kind() == Kind::string ? "vlen-utf8" : "vlen-bytes", settings,
                Dialect::v2);
  } else {
    builder.add_implied_bytes(stored.order);
  }
  if (is_raw) add_codecs(builder, filters, mask);
  return builder.finish();
}

std::string Dataset::description() const {
  std::vector<std::string> pipeline;
  pipeline.reserve(filters.size());
  for (const Filter& filter : filters) {
    pipeline.push_back(
        ObjectText()
            .add("id", std::to_string(filter.id))
            .add("name", quote_json(filter.name))
            .add("values", to_string(Shape(filter.values.begin(), filter.values.end())))
            .line());
  }
  ObjectText text;
  text.add("shape", to_string(shape))
      .add("data_type", quote_json(stored.type.name()))
      .add("layout", quote_json(layout == H5D_CHUNKED      ? "chunked"
                                : layout == H5D_CONTIGUOUS ? "contiguous"
                                : layout == H5D_COMPACT    ? "compact"
                                                           : "virtual"))
      .add("chunks", to_string(chunk_shape))
      .add("filters", list_text(pipeline))
      .add("decoded_by", quote_json(is_raw ? "omnizarr" : "libhdf5"));
  return text.text();
}

}  // namespace omnizarr::hdf5
