// Storing the same values in other numbers: with another type, packing, mark of missing data, or
// unit of time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/view.hpp"
#include "omnizarr/options.hpp"
#include "zarr/conventions/packing.hpp"
#include "zarr/conventions/time_units.hpp"

namespace omnizarr {

/// How the elements of an array stand for its values.
struct Coding {
  Packing packing;
  /// The two attributes. Cell bounds that lack them have those of their coordinate.
  std::string units{};
  std::string calendar{};
  std::optional<TimeUnits> time{};
  /// Whether the types of the packing attributes make readers unpack in float32.
  bool unpacks_as_float32 = false;

  const DataType& type() const { return packing.type; }
  bool has_same_units(const Coding& other) const;
};

/// Throws Errc::invalid_metadata, naming the attribute, unless values of `from` can be expressed in
/// `to`. Messages call the array of `to` by `to_name`.
void require_recodable(const Coding& from, const Coding& to, const std::string& to_name);

class Recoding {
 public:
  /// What may change in a value.
  enum class Loss {
    none,
    /// A time may move by up to a microsecond if either side stores it as a float.
    float_times,
    /// Any value may become the nearest that can be stored.
    rounding,
  };

  /// Returns null if the elements need no change. The codings have passed require_recodable().
  static std::shared_ptr<const Recoding> between(const Coding& from, const Coding& to, Loss loss,
                                                 const std::string& to_name);
  Recoding(Coding from, Coding to, Loss loss, std::string to_name);

  /// Whether `apply` can take any element that is valid.
  bool only_unpacks() const { return only_unpacks_; }
  /// Works like cast_elements(). Throws Errc::out_of_range, naming the attribute at fault, at a
  /// value that would change.
  void apply(const ConstView& from, const View& to) const;

 private:
  void unpack_block(const ConstView& from, const View& to) const;
  void recode(const std::byte* from, std::byte* to) const;
  void store_missing(std::byte* to) const;
  Number value_of(Number stored) const;
  /// These return whether the value was stored with no more than the loss that is allowed.
  bool store_value(Number value, std::byte* to) const;
  bool store_time(Number count, std::byte* to) const;
  [[noreturn]] void refuse_bounds(Number stored) const;
  [[noreturn]] void refuse_loss(Number value) const;

  const Coding from_;
  const Coding to_;
  const Loss loss_;
  const std::string to_name_;
  /// Null unless both sides are integers or floats.
  const NumberFormat* from_format_ = nullptr;
  const NumberFormat* to_format_ = nullptr;
  bool only_unpacks_ = false;
  bool unpacks_as_float32_ = false;
};

}  // namespace omnizarr
