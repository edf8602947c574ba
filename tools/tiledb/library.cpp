#include "tools/tiledb/library.hpp"

#include <array>

#include "core/json_text.hpp"
#include "core/local_paths.hpp"
#include "core/url_text.hpp"
#include "tools/tiledb/schema.hpp"

namespace omnizarr::cli::tdb {
namespace {

constexpr std::uint64_t longest_axis = std::numeric_limits<std::int64_t>::max();

std::pair<std::uint64_t, std::uint64_t> load_range(tiledb_datatype_t type, const void* range) {
  return {load_integer(type, range),
          load_integer(type, static_cast<const char*>(range) + tiledb_datatype_size(type))};
}

double volume(const Region& box) {
  double cells = 1;
  for (const std::int64_t length : box.count) cells *= static_cast<double>(length);
  return cells;
}

Region bounding_box(const std::vector<Region>& boxes) {
  Region all = boxes[0];
  for (const Region& box : boxes) {
    for (std::size_t axis = 0; axis < box.start.size(); ++axis) {
      const std::int64_t end =
          std::max(all.start[axis] + all.count[axis], box.start[axis] + box.count[axis]);
      all.start[axis] = std::min(all.start[axis], box.start[axis]);
      all.count[axis] = end - all.start[axis];
    }
  }
  return all;
}

void submit_whole(tiledb::Query& query) {
  if (query.submit() != tiledb::Query::Status::COMPLETE) {
    fail(Errc::limit_exceeded, "TileDB could not handle a box of tiles at once");
  }
}

}  // namespace

std::string local_path(const std::string& uri) {
  constexpr std::string_view file_scheme = "file://";
  const std::string path = uri.starts_with(file_scheme) ? uri.substr(file_scheme.size()) : uri;
  if (path.find("://") != std::string::npos) {
    throw Error(Errc::unsupported, "TileDB arrays and groups must be on a local file system", uri);
  }
  if (path.empty()) fail(Errc::invalid_argument, "the path is empty");
  return without_links(absolute_path(path));
}

void require_apart(const std::string& source, const std::string& destination) {
  if (!is_remote_url(source) && !is_remote_url(destination) &&
      is_within(local_path(source), local_path(destination))) {
    throw Error(Errc::invalid_argument, "the destination holds the source", destination);
  }
}

DenseArray::DenseArray(const tiledb::Context& context, const std::string& path,
                       tiledb_query_type_t access)
    : context_(context), array_(context, path, access), schema_(array_.schema()) {
  if (schema_.array_type() != TILEDB_DENSE) {
    fail(Errc::unsupported, "found a sparse array; only dense TileDB arrays have a Zarr form");
  }
  for (const tiledb::Dimension& dimension : schema_.domain().dimensions()) {
    const void* range = nullptr;
    const void* tile = nullptr;
    tiledb_ctx_t* const handle = context.ptr().get();
    context.handle_error(tiledb_dimension_get_domain(handle, dimension.ptr().get(), &range));
    context.handle_error(tiledb_dimension_get_tile_extent(handle, dimension.ptr().get(), &tile));
    const tiledb_datatype_t type = dimension.type();
    const auto [first, last] = load_range(type, range);
    axes_.push_back({type, first, last, tile ? load_integer(type, tile) : last - first + 1});
  }
}

std::optional<std::string> DenseArray::origin_text() const {
  std::vector<std::string> origin;
  origin.reserve(axes_.size());
  for (const Axis& axis : axes_) {
    origin.push_back(axis.type == TILEDB_UINT64
                         ? std::to_string(axis.first)
                         : std::to_string(static_cast<std::int64_t>(axis.first)));
  }
  if (origin == std::vector<std::string>(origin.size(), "0")) return std::nullopt;
  return list_text(origin);
}

Shape DenseArray::shape() const {
  Shape shape;
  for (const Axis& axis : axes_) {
    std::uint64_t length = axis.last - axis.first + 1;
    if (axis.last - axis.first >= longest_axis) {
      const std::vector<Region> boxes = written_boxes();
      const Region all = boxes.empty() ? Region::whole(Dims(axes_.size(), 0)) : bounding_box(boxes);
      length = all.start[shape.size()] + all.count[shape.size()];
    }
    shape.push_back(length);
  }
  return shape;
}

Shape DenseArray::tile_shape() const {
  Shape shape;
  for (const Axis& axis : axes_) shape.push_back(axis.tile);
  return shape;
}

std::vector<Region> DenseArray::written_boxes() const {
  const tiledb::FragmentInfo fragments(context_, array_.uri());
  fragments.load();
  std::vector<Region> boxes;
  double cells = 0;
  for (std::uint32_t fragment = 0; fragment < fragments.fragment_num(); ++fragment) {
    Shape start;
    Shape count;
    for (const Axis& axis : axes_) {
      std::array<std::uint64_t, 2> range{};
      fragments.get_non_empty_domain(fragment, static_cast<std::uint32_t>(start.size()),
                                     range.data());
      const auto [first, last] = load_range(axis.type, range.data());
      if (last - axis.first >= longest_axis) {
        fail(Errc::limit_exceeded, "there are data more than 2^63 cells into axis {}",
             start.size());
      }
      start.push_back(first - axis.first);
      count.push_back(last - first + 1);
    }
    boxes.push_back(Region::box(to_dims(start), to_dims(count)));
    cells += volume(boxes.back());
  }
  // Fragments may overlap or share chunks, so they are copied one by one only if they lie far
  // apart.
  if (boxes.empty() || volume(bounding_box(boxes)) > 16 * cells) return boxes;
  return {bounding_box(boxes)};
}

tiledb::Query DenseArray::query_for(const Region& box) {
  const tiledb::Subarray subarray(context_, array_);
  for (std::uint32_t axis = 0; axis < axes_.size(); ++axis) {
    // These serve for any coordinate type, since on a little-endian host a narrower integer is a
    // prefix of a wider one.
    const std::uint64_t first = axes_[axis].first + box.start[axis];
    const std::uint64_t last = first + box.count[axis] - 1;
    context_.handle_error(tiledb_subarray_add_range(context_.ptr().get(), subarray.ptr().get(),
                                                    axis, &first, &last, nullptr));
  }
  tiledb::Query query(context_, array_);
  query.set_layout(TILEDB_ROW_MAJOR).set_subarray(subarray);
  return query;
}

void DenseArray::read(const std::string& attribute, const Region& box, std::span<std::byte> cells) {
  tiledb::Query query = query_for(box);
  query.set_data_buffer(attribute, static_cast<void*>(cells.data()),
                        cells.size() / tiledb_datatype_size(schema_.attribute(attribute).type()));
  submit_whole(query);
}

std::vector<std::string> DenseArray::read_strings(const std::string& attribute, const Region& box) {
  constexpr std::size_t most_bytes = std::size_t{16} << 30;
  std::vector<std::uint64_t> offsets(product(box.count));
  for (std::size_t room = 32 * offsets.size() + 4096; room <= most_bytes; room *= 2) {
    const Buffer text(room);
    tiledb::Query query = query_for(box);
    query.set_data_buffer(attribute, static_cast<void*>(text.data()), room);
    query.set_offsets_buffer(attribute, offsets);
    if (query.submit() != tiledb::Query::Status::COMPLETE) continue;
    offsets.push_back(query.result_buffer_elements()[attribute].second);
    std::vector<std::string> strings;
    for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
      strings.emplace_back(reinterpret_cast<const char*>(text.data()) + offsets[i],
                           offsets[i + 1] - offsets[i]);
    }
    return strings;
  }
  fail(Errc::limit_exceeded, "the strings of a box of tiles exceed {} bytes", most_bytes);
}

void DenseArray::write(const Region& box, std::span<std::byte> cells) {
  const tiledb::Attribute attribute = schema_.attribute(0U);
  tiledb::Query query = query_for(box);
  query.set_data_buffer(attribute.name(), static_cast<void*>(cells.data()),
                        cells.size() / tiledb_datatype_size(attribute.type()));
  submit_whole(query);
}

void DenseArray::write_strings(const Region& box, std::span<const std::string> cells) {
  std::string text;
  std::vector<std::uint64_t> offsets;
  for (const std::string& cell : cells) {
    offsets.push_back(text.size());
    text += cell;
  }
  const std::string attribute = schema_.attribute(0U).name();
  tiledb::Query query = query_for(box);
  query.set_data_buffer(attribute, static_cast<void*>(text.data()), text.size());
  query.set_offsets_buffer(attribute, offsets);
  submit_whole(query);
}

}  // namespace omnizarr::cli::tdb
