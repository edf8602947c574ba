// A list with one number per axis, such as a shape. It needs no allocation, since it is used for
// every chunk.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "omnizarr/data_type.hpp"

namespace omnizarr {

inline constexpr std::size_t max_rank = 32;

class Dims {
 public:
  Dims() noexcept {}  // NOLINT(modernize-use-equals-default): "= default" would zero the values.
  Dims(std::size_t rank, std::int64_t value) : size_(rank) { std::fill(begin(), end(), value); }
  Dims(std::initializer_list<std::int64_t> values) : size_(values.size()) {
    std::copy(values.begin(), values.end(), begin());
  }
  Dims(const Dims& other) noexcept { *this = other; }
  Dims& operator=(const Dims& other) noexcept {
    if (this == &other) return *this;
    size_ = other.size_;
    for (std::size_t axis = 0; axis < size_; ++axis) values_[axis] = other.values_[axis];
    return *this;
  }
  ~Dims() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t& operator[](std::size_t axis) { return values_[axis]; }
  std::int64_t operator[](std::size_t axis) const { return values_[axis]; }
  std::int64_t* begin() { return values_.data(); }
  std::int64_t* end() { return begin() + size_; }
  const std::int64_t* begin() const { return values_.data(); }
  const std::int64_t* end() const { return begin() + size_; }
  void push_back(std::int64_t value) {
    assert(size_ < values_.size());
    values_[size_++] = value;
  }

  bool operator==(const Dims& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  std::size_t size_ = 0;
  std::array<std::int64_t, max_rank + 1> values_;  // A shard's index has one more axis.
};

/// Throws Errc::limit_exceeded beyond rank 32 or a length of 2^63 - 1.
Dims to_dims(const Shape& shape);
Shape to_shape(const Dims& dims);

/// Returns `factor` times all the values, or std::nullopt if that exceeds 2^63 - 1.
std::optional<std::int64_t> checked_product(const Dims& dims, std::uint64_t factor = 1);
/// Works like checked_product, but throws Errc::limit_exceeded on overflow.
std::int64_t product(const Dims& dims, std::uint64_t factor = 1);

/// The result's axis i is axis order[i] of `dims`.
Dims permuted(const Dims& dims, const Dims& order);
Dims inverse_permutation(const Dims& order);
Dims identity_permutation(std::size_t rank);
Dims reversed(Dims dims);

/// ravel returns the position in C order of `index` within `shape`, and unravel is its inverse.
std::int64_t ravel(const Dims& index, const Dims& shape);
Dims unravel(std::int64_t position, const Dims& shape);

/// Formats the numbers as "[1, 2, 3]".
std::string to_string(const Dims& dims);
std::string to_string(const Shape& shape);

/// Divides and rounds up. The dividend must not be negative, and the divisor must be positive.
inline std::int64_t divide_up(std::int64_t dividend, std::int64_t divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

}  // namespace omnizarr
