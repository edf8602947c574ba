// NumPy's .npy files: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html
#pragma once

#include <memory>
#include <string>

#include "core/block.hpp"
#include "tools/cli/input_file.hpp"

namespace omnizarr::cli {

/// A .npy file of any version, byte order and memory order. Errors name its path.
class NpyReader {
 public:
  explicit NpyReader(InputFile input);
  explicit NpyReader(const std::string& path) : NpyReader(InputFile(path)) {}

  /// Records are read without the padding that NumPy's aligned types have between their fields.
  const DataType& type() const { return type_; }
  /// If `wanted` is the file's record type with its padding, later reads keep the padding, as
  /// zeros.
  void keep_padding_for(const DataType& wanted);
  /// Whether the file came through a pipe, and so cannot be opened again.
  bool is_stream() const { return is_stream_; }
  const Dims& shape() const { return shape_; }
  bool is_fortran_order() const { return fortran_order_; }

  /// Returns the elements of a box, in native byte order. It needs memory only for the box, and any
  /// thread may call it.
  Block read(const Dims& start, const Dims& count) const;

 private:
  std::string path_;
  std::shared_ptr<Blob> data_;
  StoredType stored_;
  DataType type_;
  bool is_stream_;
  Dims shape_;
  bool fortran_order_ = false;
};

/// Returns the header of a .npy file whose elements are little-endian and in C order. A type that
/// NumPy lacks is declared as raw bytes.
std::string npy_header(const DataType& type, const Shape& shape);

}  // namespace omnizarr::cli
