// NumPy's memory as the library's views. Everything here needs the GIL, except NumpyView::view().
#pragma once

#include <string>
#include <vector>

#include "bindings/python/native/binding.hpp"

namespace omnizarr::python {

void import_numpy();

bool is_ndarray(nb::handle object);
/// A new array in C order, with unspecified elements.
nb::object empty_ndarray(const Shape& shape, nb::handle dtype);
/// A copy of a one-dimensional array of integers.
std::vector<std::int64_t> positions_in(nb::handle ndarray);

/// The elements of a NumPy array, which it keeps alive. Elements of a fixed size are used in place,
/// with any strides. Strings pass through std::string.
class NumpyView {
 public:
  enum class Use { source, destination };

  /// `ndarray` must have the dtype of `array`.
  NumpyView(nb::object ndarray, const BoundArray& array, Use use);
  NumpyView(NumpyView&&) noexcept = default;
  NumpyView(const NumpyView&) = delete;

  const ArrayView& view() const { return view_; }
  /// Returns the NumPy array of a destination, after a read has filled view().
  nb::object finish();

 private:
  nb::object ndarray_;
  std::vector<std::string> strings_;
  ArrayView view_;
};

}  // namespace omnizarr::python
