#include "zarr/foreign/hdf5/dataset.hpp"

#include <array>

#include "core/blob.hpp"
#include "zarr/foreign/hdf5/links.hpp"
#include "zarr/foreign/hdf5/string_slabs.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_properties = "read the dataset's properties";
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

/// HDF5's default fill value of zeros is reported as no fill value, because xarray treats a stated
/// one as the mark of missing data.
Fill fill_of(hid_t properties, const ElementType& element) {
  const DataType& type = element.stored.type;
  H5D_fill_value_t state{};
  check(H5Pfill_value_defined(properties, &state), reading_properties);
  if (state != H5D_FILL_VALUE_USER_DEFINED) return Fill::unstated(type);
  const Handle scalar(H5Screate(H5S_SCALAR), reading_properties);
  Elements value(element.in_memory, scalar);
  check(H5Pget_fill_value(properties, element.in_memory, value.data()), "read the fill value");
  if (type.is_variable_length()) {
    return Fill::of(type, std::string(string_of(element.in_memory, value.data())));
  }
  const auto count = static_cast<std::size_t>(product(element.shape));
  element.stored.order.apply(value.data(), count, type.size());
  const std::string_view bytes(reinterpret_cast<const char*>(value.data()), count * type.size());
  if (!bytes.starts_with(bytes.substr(type.size()))) {
    return Fill::unusable(Error(Errc::unsupported, "the items of the fill value differ"));
  }
  return Fill::of(type, std::string(bytes.substr(0, type.size())));
}

/// A slab spans the last axes in full, and the first axis that does not fit is cut into equal
/// parts.
Dims slab_shape(const Dataset& dataset) {
  const Dims& shape = dataset.extent;
  Dims slab(shape.size(), 1);
  std::int64_t room =
      dataset.element.stored.type.is_variable_length()
          ? strings_per_slab(dataset, slab_bytes)
          : slab_bytes / static_cast<std::int64_t>(H5Tget_size(dataset.element.in_memory));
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
  // A variable-length element has another size in the file than its type reports.
  const bool is_fixed = !dataset.element.stored.type.is_variable_length();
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

}  // namespace

Dataset::Dataset(std::shared_ptr<const Handle> dataset, std::shared_ptr<const Blob> file_content,
                 const Dims& presented_shape)
    : handle(std::move(dataset)),
      content(std::move(file_content)),
      properties(H5Dget_create_plist(*handle), reading_properties),
      layout(checked_layout(*handle, properties)),
      file_type(H5Dget_type(*handle), reading_properties),
      element(element_type(file_type)),
      fill(fill_of(properties, element)),
      filters(layout == H5D_CHUNKED ? filters_of(properties) : std::vector<Filter>()),
      extent(shape_of_dataset(*handle)),
      shape(joined(presented_shape, element.shape)) {
  if (layout == H5D_CONTIGUOUS || layout == H5D_COMPACT) require_stored_shape(*this);
  const bool is_chunked = layout == H5D_CHUNKED;
  const bool is_variable = element.stored.type.is_variable_length();
  chunk_shape =
      joined(is_chunked ? stored_chunk_shape(properties, extent.size()) : slab_shape(*this),
             element.shape);
  is_raw = !is_variable && H5Tequal(file_type, element.in_memory) > 0 &&
           presented_shape == extent &&
           (is_chunked ? have_codecs(filters) && filters_edge_chunks(properties)
                       : layout == H5D_CONTIGUOUS);
}

std::shared_ptr<const CodecChain> Dataset::codecs(const CodecEnvironment& environment,
                                                  unsigned mask) const {
  const DataType& type = element.stored.type;
  ChainBuilder builder({type, fill}, chunk_shape, environment);
  if (type.is_variable_length()) {
    const JsonCursor settings = JsonCursor::parse("{}");
    builder.add(settings, type.kind() == Kind::string ? "vlen-utf8" : "vlen-bytes", settings,
                Dialect::v2);
  } else {
    builder.add_implied_bytes(element.stored.order);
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
      .add("data_type", quote_json(element.stored.type.name()))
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
