#include "codecs/numpy_math.hpp"

#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "core/bytes.hpp"

namespace omnizarr {
namespace {

using Family = NumberFormat::Family;
using Loop = void (*)(const std::byte*, std::byte*, std::size_t, const std::byte*);

constexpr std::uint16_t half_sign = 0x8000;
constexpr std::uint16_t half_infinity = 0x7C00;
constexpr std::uint16_t half_mantissa = 0x03FF;
constexpr int mantissa_bits_dropped = 52 - 10;

/// Any byte but 0 is true.
struct Bool {
  std::uint8_t byte;
};

template <class Action>
Loop with_type(const NumberFormat& format, const Action& action) {
  if (format.family == Family::boolean) return action(Bool());
  return format.is_float() ? with_float_type(format, action) : with_integer_type(format, action);
}

/// What x86-64 gives, where C++ leaves a value that does not fit undefined.
template <class Integer>
Integer truncated(double value) {
  using Register = std::conditional_t<sizeof(Integer) == 8, std::int64_t, std::int32_t>;
  constexpr Register lowest = std::numeric_limits<Register>::min();
  constexpr double limit = -static_cast<double>(lowest);
  if constexpr (std::is_same_v<Integer, std::make_unsigned_t<Register>>) {
    if (value >= limit) return static_cast<Integer>(truncated<Register>(value - limit) ^ lowest);
  }
  return static_cast<Integer>(std::fabs(value) < limit ? static_cast<Register>(value) : lowest);
}

template <class To, class From>
To converted(From value) {
  if constexpr (std::is_same_v<From, Bool>) {
    return converted<To>(value.byte != 0 ? 1 : 0);
  } else if constexpr (std::is_same_v<To, Bool>) {
    return {static_cast<std::uint8_t>(value != 0)};
  } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
    return truncated<To>(value);
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half(static_cast<double>(value));
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
}

template <class From, class To>
void cast_loop(const std::byte* from, std::byte* to, std::size_t count,
               const std::byte* /*operand*/) {
  for (std::size_t i = 0; i < count; ++i) {
    store_le(to + i * sizeof(To), converted<To>(load_le<From>(from + i * sizeof(From))));
  }
}

Loop find_cast(const NumberFormat& source, const NumberFormat& target) {
  return with_type(source, [&]<class From>(From) {
    return with_type(target, []<class To>(To) -> Loop { return cast_loop<From, To>; });
  });
}

template <class T, class Operation>
void arithmetic_loop(const std::byte* from, std::byte* to, std::size_t count,
                     const std::byte* operand) {
  // Integers wrap, so they are worked on without their signs.
  using Work = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const auto right = static_cast<Work>(load_le<T>(operand));
  for (std::size_t i = 0; i < count; ++i) {
    const auto left = static_cast<Work>(load_le<T>(from + i * sizeof(T)));
    store_le(to + i * sizeof(T), static_cast<T>(Operation()(left, right)));
  }
}

struct Round {
  template <class T>
  double operator()(T value, T /*unused*/) const {
    return std::rint(static_cast<double>(value));
  }
};

}  // namespace

Half::Half(double value) : bits(0) {
  static const NumberFormat& format = format_named("float16");
  if (std::isfinite(value) && format.store(reinterpret_cast<std::byte*>(&bits), value)) return;
  const auto payload = static_cast<std::uint16_t>(
      std::bit_cast<std::uint64_t>(value) >> mantissa_bits_dropped & half_mantissa);
  bits = static_cast<std::uint16_t>((std::signbit(value) ? half_sign : 0) | half_infinity |
                                    (std::isnan(value) ? std::max<int>(payload, 1) : 0));
}

Half::operator double() const {
  const std::uint64_t sign = static_cast<std::uint64_t>(bits & half_sign) << 48;
  const std::uint64_t rest = static_cast<std::uint64_t>(bits & ~half_sign) << mantissa_bits_dropped;
  if ((bits & half_infinity) == half_infinity) {
    return std::bit_cast<double>(sign | std::uint64_t{0x7FF} << 52 | rest);
  }
  return std::bit_cast<double>(sign | rest) * 0x1p1008;  // The exponents' biases differ by 1008.
}

bool is_numpy_format(const NumberFormat& format) {
  return format.is_float() ? format.bits >= 16 && format.name != "bfloat16"
                           : format.bits >= 8 || format.family == Family::boolean;
}

const NumberFormat& format_named(std::string_view name) {
  const auto formats = number_formats();
  return *std::find_if(formats.begin(), formats.end(),
                       [&](const NumberFormat& format) { return format.name == name; });
}

const NumberFormat& promoted(const NumberFormat& first, const NumberFormat& second) {
  if (first.family > second.family) return promoted(second, first);
  if (first.family == Family::boolean) return second;
  if (first.family == second.family) return first.bits > second.bits ? first : second;
  if (second.is_float()) {
    return format_named("float" + std::to_string(std::clamp(2 * first.bits, second.bits, 64)));
  }
  const int bits = std::max(first.bits, 2 * second.bits);
  return format_named(bits > 64 ? "float64" : "int" + std::to_string(bits));
}

void numpy_cast(const std::byte* from, const NumberFormat& source, std::byte* to,
                const NumberFormat& target, std::size_t count) {
  if (&source == &target) {
    std::copy_n(from, count * source.size(), to);
  } else {
    find_cast(source, target)(from, to, count, nullptr);
  }
}

template <class Operation>
Formula& Formula::apply(Number operand) {
  Step step{};
  bool is_int = operand.is_integer();
  if (!result_->is_float() && is_int) {
    // NumPy 2 refuses an operand that the type cannot hold; NumPy 1 widened the type.
    if (result_->family == Family::boolean || !result_->store(step.operand.data(), operand)) {
      cast(format_named("int64"));
      is_int = result_->store(step.operand.data(), operand);
    }
  }
  if (!result_->is_float() && !is_int) cast(format_named("float64"));
  if (result_->is_float()) {
    step.loop = with_float_type(*result_, [&]<class T>(T) -> Loop {
      store_le(step.operand.data(), static_cast<T>(static_cast<double>(operand)));
      return arithmetic_loop<T, Operation>;
    });
  } else {
    step.loop = with_integer_type(*result_, []<class T>(T) -> Loop {
      return arithmetic_loop<std::make_unsigned_t<T>, Operation>;
    });
  }
  steps_.push_back(step);
  return *this;
}

Formula& Formula::add(Number operand) { return apply<std::plus<>>(operand); }
Formula& Formula::subtract(Number operand) { return apply<std::minus<>>(operand); }
Formula& Formula::multiply(Number operand) { return apply<std::multiplies<>>(operand); }
Formula& Formula::divide(Number operand) {
  return apply<std::divides<>>(static_cast<double>(operand));
}
Formula& Formula::round() { return result_->is_float() ? apply<Round>({}) : *this; }

Formula& Formula::cast(const NumberFormat& target) {
  if (&target != result_) steps_.push_back({find_cast(*result_, target)});
  result_ = &target;
  return *this;
}

void Formula::evaluate(const std::byte* from, std::byte* to, std::size_t count) const {
  if (is_identity()) return numpy_cast(from, *input_, to, *result_, count);
  // Small enough for the intermediate values to stay in the first cache.
  constexpr std::size_t batch_size = 512;
  std::array<std::array<std::byte, batch_size * sizeof(double)>, 2> scratch;
  for (std::size_t done = 0; done < count; done += batch_size) {
    const std::byte* in = from + done * input_->size();
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      std::byte* out = i + 1 == steps_.size() ? to + done * result_->size() : scratch[i % 2].data();
      steps_[i].loop(in, out, std::min(batch_size, count - done), steps_[i].operand.data());
      in = out;
    }
  }
}

}  // namespace omnizarr
