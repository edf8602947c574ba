// What the engine knows of a DataType beyond its public members.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/number.hpp"
#include "omnizarr/data_type.hpp"

namespace omnizarr {

using Kind = DataType::Kind;

inline constexpr std::size_t max_element_bytes = std::size_t{64} << 20;

/// A unit of time that NumPy names. Its length is `seconds` times `attoseconds` attoseconds.
struct TimeBase {
  std::string_view name;
  std::int64_t seconds;
  std::int64_t attoseconds = 1'000'000'000'000'000'000;
};

/// Returns null for an unknown name.
const TimeBase* find_time_base(std::string_view name);

/// Returns the type that a v3 name without a configuration denotes, if there is one.
std::optional<DataType> named_type(std::string_view name);
/// A fixed_string, fixed_bytes or raw type of `size` bytes.
DataType sized_type(Kind kind, std::int64_t size);
DataType time_type(Kind kind, TimeUnit unit);

/// Bytes per element in a decoded chunk, where a variable-length element is a std::string_view.
std::size_t element_size(const DataType& type);
/// Returns the format of a real number, of each part of a complex number, or of the count in a
/// time. Returns null for any other type.
const NumberFormat* number_format(const DataType& type);
/// Whether the type is a datetime or a timedelta.
bool is_time(const DataType& type);
/// Whether the core specs, and NumPy, have this bool, integer, float or complex type.
bool is_core_number(const DataType& type);
std::size_t field_size(const DataType::Field& field);

/// Which bytes of a stored element are reversed with respect to memory.
class ByteOrder {
 public:
  /// The default order is little-endian.
  ByteOrder() = default;
  static ByteOrder big_endian(const DataType& type);

  /// Adds the words of a field of `count` elements of `size` bytes that starts at `offset`.
  void add_field(const ByteOrder& field, std::size_t offset, std::size_t size, std::size_t count);

  bool is_native() const { return runs_.empty(); }
  /// Returns the width of the reversed words if they all have one width and fill the element of
  /// `size` bytes. Otherwise returns 0.
  std::size_t uniform_width(std::size_t size) const;
  /// Turns `count` packed elements of `size` bytes from either order into the other.
  void apply(std::byte* elements, std::size_t count, std::size_t size) const;

 private:
  struct Run {
    std::size_t offset;
    std::size_t width;
    std::size_t words;
  };
  std::vector<Run> runs_;
};

/// A type as a v2 `dtype` or a .npy file gives it.
struct StoredType {
  DataType type;
  ByteOrder order;
};

}  // namespace omnizarr
