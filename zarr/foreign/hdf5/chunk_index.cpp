#include "zarr/foreign/hdf5/chunk_index.hpp"

#include <optional>
#include <set>

#include "core/chunk_grid.hpp"

namespace omnizarr::hdf5 {
namespace {

constexpr std::string_view reading_index = "read the chunk index";

bool has_storage(const Dataset& dataset) {
  return dataset.layout != H5D_CONTIGUOUS || H5Dget_storage_size(*dataset.handle) != 0;
}

#if H5_VERSION_GE(1, 14, 1)
/// Returns the origins of all `count` stored chunks, or nothing if it is cheaper to look up each of
/// the grid's `places`.
std::optional<std::set<Sizes>> listed_origins(const Dataset& dataset, hid_t /*space*/,
                                              hsize_t count, std::int64_t places) {
  if (count > static_cast<hsize_t>(places) / 4) return std::nullopt;
  struct Listing {
    std::size_t rank;
    std::set<Sizes> origins{};
  } listing{dataset.extent.size()};
  const auto collect = [](const hsize_t* origin, unsigned, haddr_t, hsize_t, void* state) {
    try {
      Listing& found = *static_cast<Listing*>(state);
      found.origins.emplace(origin, origin + found.rank);
      return 0;
    } catch (...) {
      defer_current_exception();
      return -1;
    }
  };
  check(H5Dchunk_iter(*dataset.handle, H5P_DEFAULT, collect, &listing), reading_index);
  return std::move(listing.origins);
}
#else
std::optional<std::set<Sizes>> listed_origins(const Dataset& dataset, hid_t space, hsize_t count,
                                              std::int64_t places) {
  std::set<Sizes> origins;
  // Each libhdf5 call walks the index from its start, and one step costs about 1/100 of a lookup.
  if (static_cast<double>(count) * static_cast<double>(count) / 200 > static_cast<double>(places)) {
    return std::nullopt;
  }
  for (hsize_t i = 0; i < count; ++i) {
    Sizes origin(dataset.extent.size());
    check(H5Dget_chunk_info(*dataset.handle, space, i, origin.data(), nullptr, nullptr, nullptr),
          reading_index);
    origins.insert(std::move(origin));
  }
  return origins;
}
#endif

/// Lists the chunks of a sparse dataset. Some releases of libhdf5 list wrong origins when an
/// unlimited axis is not the first, so the list is used only if a lookup confirms every entry.
std::optional<std::vector<Shape>> sparse_chunks(const Dataset& dataset, std::int64_t places) {
  const Lock lock;
  if (!has_storage(dataset)) return std::vector<Shape>();
  if (dataset.layout != H5D_CHUNKED) return std::nullopt;
  const Handle space(H5Dget_space(*dataset.handle), reading_index);
  hsize_t count = 0;
  check(H5Dget_num_chunks(*dataset.handle, space, &count), reading_index);
  const auto origins = listed_origins(dataset, space, count, places);
  if (!origins || origins->size() != count) return std::nullopt;
  std::vector<Shape> chunks;
  for (const Sizes& origin : *origins) {
    Shape index(dataset.shape.size(), 0);
    for (std::size_t axis = 0; axis < origin.size(); ++axis) {
      if (origin[axis] >= static_cast<hsize_t>(dataset.extent[axis])) return std::nullopt;
      index[axis] = origin[axis] / dataset.chunk_shape[axis];
    }
    if (stored_size(dataset, to_dims(index)) == 0) return std::nullopt;
    chunks.push_back(std::move(index));
  }
  return chunks;
}

}  // namespace

Sizes origin_of(const Dataset& dataset, const Dims& index) {
  Sizes origin(dataset.extent.size());
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    origin[axis] = index[axis] * dataset.chunk_shape[axis];
  }
  return origin;
}

std::uint64_t stored_size(const Dataset& dataset, const Dims& index) {
  const Sizes origin = origin_of(dataset, index);
  std::uint64_t slab_size = H5Tget_size(dataset.file_type);
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    const std::int64_t left = dataset.extent[axis] - static_cast<std::int64_t>(origin[axis]);
    if (left <= 0) return 0;
    slab_size *= std::min(left, dataset.chunk_shape[axis]);
  }
  if (dataset.layout != H5D_CHUNKED) return has_storage(dataset) ? slab_size : 0;
  hsize_t size = 0;
  if (H5Dget_chunk_storage_size(*dataset.handle, origin.data(), &size) >= 0) return size;
  // Only libhdf5's message distinguishes an absent chunk from a damaged index.
  if (failure_reason() != "chunk storage is not allocated") fail_call(reading_index);
  return 0;
}

void list_chunks(const Dataset& dataset, ChunkSource::Visitor visit) {
  const auto visit_if_stored = [&](const Dims& index) {
    const std::uint64_t size = [&] {
      const Lock lock;
      return stored_size(dataset, index);
    }();
    if (size != 0) visit(index, size);
  };
  const Dims counts = ChunkGrid::regular(dataset.chunk_shape).chunk_counts(dataset.shape);
  const std::int64_t places =
      checked_product(counts).value_or(std::numeric_limits<std::int64_t>::max());
  if (const auto chunks = sparse_chunks(dataset, places)) {
    for (const Shape& index : *chunks) visit_if_stored(to_dims(index));
  } else {
    for (std::int64_t place = 0; place < places; ++place) visit_if_stored(unravel(place, counts));
  }
}

}  // namespace omnizarr::hdf5
