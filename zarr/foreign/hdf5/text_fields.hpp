// Records with variable-length text or references. A field of a Zarr record has a fixed size, so
// each such field becomes UTF-32 that is as long as its longest value in the dataset. anndata and
// hdmf-zarr store their records in that way.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zarr/foreign/hdf5/references.hpp"
#include "zarr/foreign/hdf5/types.hpp"

namespace omnizarr::hdf5 {

/// Returns the text of the value at `bytes`. The result may point into `storage`.
std::string_view text_at(TextSource source, const std::byte* bytes, References& references,
                         std::string& storage);

/// Turns records as libhdf5 reads them into records of a fixed size. Every record must have been
/// measured before type() or widen() is called.
class TextFields {
 public:
  /// `record` has text fields. Both arguments must outlive this object.
  TextFields(const ElementType& record, References& references);

  /// How many texts one record holds.
  std::size_t count() const { return count_; }

  void measure(const std::byte* record);
  /// The type of the widened records. A field whose text is not all UTF-8 has bytes instead.
  DataType type() const;
  /// Writes a record of type() to `out`, which holds zeros. The numbers in `record` must be in
  /// native byte order.
  void widen(const std::byte* record, std::byte* out) const;

 private:
  /// What has been measured of one of ElementType::texts.
  struct Column {
    std::size_t longest = 1;
    bool is_utf8 = true;

    std::size_t size() const { return is_utf8 ? longest * sizeof(char32_t) : longest; }
  };

  /// A text in libhdf5's record, or else a run of bytes that are copied.
  struct Piece {
    std::size_t offset;
    std::size_t size;
    std::optional<std::size_t> column;
  };

  std::optional<std::size_t> column_at(std::size_t offset) const;
  /// `first` is where the value would be if it were in the first item of every subarray.
  void add_pieces(const DataType& type, std::size_t offset, std::size_t first);
  DataType widened(const DataType& type, std::size_t first) const;

  const ElementType& record_;
  References& references_;
  std::vector<Column> columns_;
  std::vector<Piece> pieces_;
  std::size_t count_ = 0;
};

}  // namespace omnizarr::hdf5
