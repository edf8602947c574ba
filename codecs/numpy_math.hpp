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

/// Whether NumPy has the format. The functions below take only such formats.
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

/// ndarray.astype. Integers wrap, and a float that does not fit gives what it does on x86-64.
void numpy_cast(const std::byte* from, const NumberFormat& source, std::byte* to,
                const NumberFormat& target, std::size_t count);

/// A NumPy expression in one array, built an operation at a time. An operand acts as a Python int
/// or float does: it takes the type of the array that it meets.
class Formula {
 public:
  explicit Formula(const NumberFormat& input) : input_(&input), result_(&input) {}

  Formula& add(Number operand);
  Formula& subtract(Number operand);
  Formula& multiply(Number operand);
  Formula& divide(Number operand);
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
  Formula& apply(Number operand);

  const NumberFormat* input_;
  const NumberFormat* result_;
  std::vector<Step> steps_;
};

}  // namespace omnizarr
