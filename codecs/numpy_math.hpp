// Casts and arithmetic with NumPy 2's promotion and rounding, which numcodecs' filters rest on.
// Values are native, at any alignment.
#pragma once

#include <array>
#include <vector>

#include "core/number.hpp"

namespace omnizarr {

/// A float16. Arithmetic on it is done in double, and rounded when the result is made a Half.
struct Half {
  Half() = default;
  explicit Half(double value);
  operator double() const;  // NOLINT(google-explicit-constructor)

  std::uint16_t bits;
};

/// Whether NumPy has the format. All below takes only those that it has.
bool is_numpy_format(const NumberFormat& format);
const NumberFormat& format_named(std::string_view name);
/// numpy.result_type.
const NumberFormat& promoted(const NumberFormat& first, const NumberFormat& second);

/// Returns `action(T())`, where T is the C++ type of a float format.
template <class Action>
auto with_float_type(const NumberFormat& format, const Action& action) {
  if (format.bits == 16) return action(Half());
  if (format.bits == 32) return action(float());
  return action(double());
}

/// The same for an integer format.
template <class Action>
auto with_integer_type(const NumberFormat& format, const Action& action) {
  const bool is_signed = format.family == NumberFormat::Family::signed_integer;
  // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type, which the check overlooks.
  if (format.bits <= 8) return is_signed ? action(std::int8_t()) : action(std::uint8_t());
  if (format.bits == 16) return is_signed ? action(std::int16_t()) : action(std::uint16_t());
  if (format.bits == 32) return is_signed ? action(std::int32_t()) : action(std::uint32_t());
  return is_signed ? action(std::int64_t()) : action(std::uint64_t());
  // NOLINTEND(bugprone-branch-clone)
}

/// ndarray.astype. Integers wrap, and a float that does not fit gives what it does on x86-64.
void numpy_cast(const std::byte* from, const NumberFormat& source, std::byte* to,
                const NumberFormat& target, std::size_t count);

/// An int or a float of Python's, which takes the type of the array that it meets.
struct PythonNumber {
  long double value = 0;
  bool is_int = false;
};

/// A NumPy expression in one array, built an operation at a time.
class Formula {
 public:
  explicit Formula(const NumberFormat& input) : input_(&input), result_(&input) {}

  Formula& add(PythonNumber operand);
  Formula& subtract(PythonNumber operand);
  Formula& multiply(PythonNumber operand);
  Formula& divide(PythonNumber operand);
  /// To the nearest integer, with ties to even.
  Formula& round();
  Formula& cast(const NumberFormat& target);

  bool is_identity() const { return steps_.empty(); }
  void evaluate(const std::byte* from, std::byte* to, std::size_t count) const;

 private:
  struct Step {
    void (*loop)(const std::byte* from, std::byte* to, std::size_t count, const std::byte* operand);
    std::array<std::byte, 8> operand{};
  };

  template <class Operation>
  Formula& apply(PythonNumber operand);

  const NumberFormat* input_;
  const NumberFormat* result_;
  std::vector<Step> steps_;
};

}  // namespace omnizarr
