#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "omnizarr/export.hpp"

namespace omnizarr {

/// A length per axis.
using Shape = std::vector<std::uint64_t>;

/// The unit of a datetime or a timedelta. The type "M8[10us]" has the unit {"us", 10}.
struct TimeUnit {
  /// NumPy's name: "Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", or
  /// "generic" for a type that states no unit.
  std::string name{};
  std::int64_t multiple = 1;  ///< Zarr v3 calls this `scale_factor`.

  bool operator==(const TimeUnit&) const = default;
};

/// The type of an array's elements. It has no byte order, because elements in memory are always in
/// native order.
class OMNIZARR_EXPORT DataType {
 public:
  /// Later releases may add kinds.
  enum class Kind {
    boolean,
    signed_integer,
    unsigned_integer,
    floating,
    complex,
    string,        ///< UTF-8 of any length; a std::string in memory.
    bytes,         ///< Bytes of any length; a std::string in memory.
    fixed_string,  ///< UTF-32, padded with zeros.
    fixed_bytes,   ///< Bytes, padded with zeros.
    raw,           ///< Opaque bytes.
    datetime,
    timedelta,
    structured,  ///< Packed fields.
  };
  struct Field;

  /// The default type is float64, as in NumPy.
  DataType();

  /// Returns the data type for `T`, which is bool, an integer type, float, double, std::complex of
  /// float or double, or std::string.
  template <class T>
  static DataType of();

  /// Takes a Zarr v3 name ("float16", "r24"), a NumPy type string ("<i4", "S12", "M8[ns]"), or the
  /// JSON of a v3 `data_type` or a v2 `dtype`. Throws Errc::unsupported for an unknown name.
  static DataType parse(std::string_view text);
  static DataType structured(std::vector<Field> fields);

  Kind kind() const noexcept;
  /// A name that parse() accepts: the v3 name, or NumPy's spelling for a type with parameters.
  const std::string& name() const noexcept;
  /// Bytes per element in memory. A type of fewer than 8 bits takes a byte; `string` and `bytes`
  /// take sizeof(std::string).
  std::size_t size() const noexcept;
  bool is_variable_length() const noexcept;
  /// The fields of a structured type. The list is empty for any other type.
  const std::vector<Field>& fields() const noexcept;
  /// The unit of a datetime or a timedelta, or std::nullopt for any other type. An element of such
  /// a type is an int64 that counts units, since 1970-01-01 for a datetime. The lowest int64 is NaT
  /// (not a time).
  std::optional<TimeUnit> time_unit() const;

  bool operator==(const DataType& other) const noexcept;

 private:
  friend struct TypeAccess;
  struct OMNIZARR_NO_EXPORT Impl;
  explicit DataType(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}
  std::shared_ptr<const Impl> impl_;
};

struct DataType::Field {
  std::string name{};
  DataType type{};
  Shape shape{};  ///< The shape of a subarray field; empty for a single value.
};

template <class T>
DataType DataType::of() {
  using U = std::remove_cv_t<T>;
  static const DataType type = [] {
    if constexpr (std::is_same_v<U, bool>) {
      return parse("bool");
    } else if constexpr (std::is_integral_v<U>) {
      return parse((std::is_signed_v<U> ? "int" : "uint") + std::to_string(8 * sizeof(U)));
    } else if constexpr (std::is_same_v<U, float> || std::is_same_v<U, double>) {
      return parse("float" + std::to_string(8 * sizeof(U)));
    } else if constexpr (std::is_same_v<U, std::complex<float>> ||
                         std::is_same_v<U, std::complex<double>>) {
      return parse("complex" + std::to_string(8 * sizeof(U)));
    } else {
      static_assert(std::is_same_v<U, std::string>, "no Zarr data type matches this C++ type");
      return parse("string");
    }
  }();
  return type;
}

}  // namespace omnizarr
