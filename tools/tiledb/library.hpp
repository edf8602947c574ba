// Calling TileDB: its errors, its paths, and the boxes of a dense array.
#pragma once

#include <optional>
#include <span>
#include <tiledb/tiledb>

#include "core/error.hpp"
#include "core/view.hpp"

namespace omnizarr::cli::tdb {

/// Runs `action`, and names `place` in its errors. An exception from TileDB becomes an Error with
/// `code`.
template <class Action>
void reporting(Errc code, const std::string& place, Action&& action) {
  try {
    with_key(place, action);
  } catch (const tiledb::TileDBError& error) {
    throw Error(code, error.what(), place);
  }
}

/// Returns the absolute path, with links resolved, of a path or file:// URL. Any other URL throws
/// Errc::unsupported.
std::string local_path(const std::string& uri);
/// Throws Errc::invalid_argument if replacing `destination` would remove `source`.
void require_apart(const std::string& source, const std::string& destination);

/// An open dense array, whose positions count from the start of its domain.
class DenseArray {
 public:
  /// Throws Errc::unsupported if the array is sparse.
  DenseArray(const tiledb::Context& context, const std::string& path, tiledb_query_type_t access);

  tiledb::Array& array() { return array_; }
  const tiledb::ArraySchema& schema() const { return schema_; }
  /// The first coordinate along each axis, as JSON text, unless all are 0.
  std::optional<std::string> origin_text() const;
  /// The shape of the domain. An axis of more than 2^63 - 1 positions is cut to the end of the
  /// data.
  Shape shape() const;
  Shape tile_shape() const;
  /// Returns boxes that together cover every cell that has been written.
  std::vector<Region> written_boxes() const;

  /// These read or write the cells of a box in C order.
  void read(const std::string& attribute, const Region& box, std::span<std::byte> cells);
  std::vector<std::string> read_strings(const std::string& attribute, const Region& box);
  void write(const Region& box, std::span<std::byte> cells);
  void write_strings(const Region& box, std::span<const std::string> cells);

 private:
  /// Coordinates are modulo 2^64.
  struct Axis {
    tiledb_datatype_t type;
    std::uint64_t first;
    std::uint64_t last;
    std::uint64_t tile;
  };

  tiledb::Query query_for(const Region& box);

  const tiledb::Context& context_;
  tiledb::Array array_;
  tiledb::ArraySchema schema_;
  std::vector<Axis> axes_;
};

}  // namespace omnizarr::cli::tdb
