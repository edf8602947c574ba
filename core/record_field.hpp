// Reading one field of an array of records.
#pragma once

#include <string>
#include <vector>

#include "core/block.hpp"
#include "omnizarr/options.hpp"
#include "omnizarr/view.hpp"

namespace omnizarr {

/// The field that ReadOptions::field names. The subarrays on its path give it axes of its own,
/// which follow the array's.
class RecordField {
 public:
  /// An empty path stands for the whole element. Throws Errc::invalid_argument for an unknown name.
  RecordField(const DataType& record, const std::vector<std::string>& path);

  const DataType& type() const { return type_; }
  /// Returns the shape of the field in records of the shape `selected`.
  Shape shape_in(Shape selected) const;

  /// Checks that `out` has shape_in(selected), and notes its strides along the field's axes for
  /// copy_out(). Returns `out` without those axes.
  ArrayView bind_output(const ArrayView& out, const Shape& selected);
  /// Converts the field of each record. `to` is a part of the view that bind_output() returned.
  void copy_out(const Block& records, const View& to, const DataType& to_type, Cast cast) const;

 private:
  DataType type_;
  std::size_t offset_ = 0;
  Shape shape_;
  std::vector<std::int64_t> record_strides_;
  std::vector<std::int64_t> output_strides_;
};

}  // namespace omnizarr
