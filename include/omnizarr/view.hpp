#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "omnizarr/bytes.hpp"
#include "omnizarr/data_type.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

/// A read-only view of elements in the caller's memory. `data` points at the first element.
struct ConstArrayView {
  const void* data = nullptr;
  DataType data_type{};
  Shape shape{};
  /// The distance in bytes from one element to the next along each axis, which may be negative. An
  /// empty list means contiguous in C order. A stride of 0 repeats a value along its axis.
  std::vector<std::int64_t> byte_strides{};
};

/// A writable view of elements in the caller's memory. The members are as in ConstArrayView.
struct ArrayView {
  void* data = nullptr;
  DataType data_type{};
  Shape shape{};
  std::vector<std::int64_t> byte_strides{};

  operator ConstArrayView() const { return {data, data_type, shape, byte_strides}; }
};

/// Returns the product of the lengths in `shape`. Throws Errc::limit_exceeded if that many elements
/// of `element_size` bytes exceed 2^63 - 1 bytes.
OMNIZARR_EXPORT std::uint64_t element_count(const Shape& shape, std::size_t element_size = 1);

/// An array in memory, contiguous in C order, that owns its elements. It can be moved, not copied.
template <class T>
class NdArray {
 public:
  NdArray() = default;
  /// Numeric elements start uninitialized, and strings start empty.
  explicit NdArray(Shape shape) : shape_(std::move(shape)) {
    const std::uint64_t count = element_count(shape_, sizeof(T));
    storage_ = Storage(holds_strings ? count : count * sizeof(T));
  }

  const Shape& shape() const noexcept { return shape_; }
  std::size_t size() const noexcept { return storage_.size() / (holds_strings ? 1 : sizeof(T)); }
  T* data() noexcept { return reinterpret_cast<T*>(storage_.data()); }
  const T* data() const noexcept { return reinterpret_cast<const T*>(storage_.data()); }
  T* begin() noexcept { return data(); }
  T* end() noexcept { return data() + size(); }
  const T* begin() const noexcept { return data(); }
  const T* end() const noexcept { return data() + size(); }

  /// Accesses an element by its flat position in C order, without a bounds check.
  T& operator[](std::size_t position) noexcept { return data()[position]; }
  const T& operator[](std::size_t position) const noexcept { return data()[position]; }
  /// Accesses an element by one index per axis, without a bounds check.
  template <class... I>
  T& operator()(I... index) noexcept {
    return data()[offset(index...)];
  }
  template <class... I>
  const T& operator()(I... index) const noexcept {
    return data()[offset(index...)];
  }

  ArrayView view() { return {data(), DataType::of<T>(), shape_}; }
  operator ConstArrayView() const { return {data(), DataType::of<T>(), shape_}; }

 private:
  static constexpr bool holds_strings = std::is_same_v<T, std::string>;
  using Storage = std::conditional_t<holds_strings, std::vector<std::string>, Buffer>;

  template <class... I>
  std::size_t offset(I... index) const noexcept {
    [[maybe_unused]] std::size_t axis = 0;
    std::size_t position = 0;
    ((position = position * shape_[axis++] + static_cast<std::size_t>(index)), ...);
    return position;
  }

  Shape shape_{0};
  Storage storage_;
};

}  // namespace omnizarr
