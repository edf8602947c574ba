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

struct TimeUnit {
  std::string name;  ///< As NumPy has it, or "generic".
  std::int64_t scale = 1;
};

/// The types that a bare v3 name denotes.
std::optional<DataType> named_type(std::string_view name);
/// A fixed_string, fixed_bytes or raw type of `size` bytes.
DataType sized_type(Kind kind, std::int64_t size);
DataType time_type(Kind kind, TimeUnit unit);

/// Bytes per element in a decoded chunk, where a variable-length element is a std::string_view.
std::size_t element_size(const DataType& type);
/// Of a real number, of each part of a complex one, or of a time's count; otherwise null.
const NumberFormat* number_format(const DataType& type);
const TimeUnit& time_unit(const DataType& type);
/// Whether the core specs, and NumPy, have this bool, integer, float or complex type.
bool is_core_number(const DataType& type);
std::size_t field_size(const DataType::Field& field);

/// Which bytes of a stored element are reversed with respect to memory.
class ByteOrder {
 public:
  /// Little-endian.
  ByteOrder() = default;
  static ByteOrder big_endian(const DataType& type);

  /// Adds the words of a field of `count` elements of `size` bytes that starts at `offset`.
  void add_field(const ByteOrder& field, std::size_t offset, std::size_t size, std::size_t count);

  bool is_native() const { return runs_.empty(); }
  /// The width of the words if they are all alike and make up the element of `size` bytes; else 0.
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
