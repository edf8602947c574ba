// numcodecs' delta: https://numcodecs.readthedocs.io/en/stable/filter/delta.html
// Stored form: the first element, then each one's difference from the one before.
#include "codecs/filter.hpp"
#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/kernels.hpp"

namespace omnizarr {
namespace {

enum class Direction { differences, sums };

/// Each of `count` numbers is combined with the one `lag` before it: in the input for differences,
/// and in the output for sums.
template <class T, class Combine>
void scan(Direction direction, const std::byte* from, std::byte* to, std::size_t count,
          std::size_t lag, const Combine& combine) {
  for (std::size_t lane = 0; lane < std::min(lag, count); ++lane) {
    T previous = load_le<T>(from + lane * sizeof(T));
    store_le(to + lane * sizeof(T), previous);
    for (std::size_t i = lane + lag; i < count; i += lag) {
      const T value = load_le<T>(from + i * sizeof(T));
      const T result = combine(previous, value);
      store_le(to + i * sizeof(T), result);
      previous = direction == Direction::sums ? result : value;
    }
  }
}

class Delta final : public Filter {
 public:
  explicit Delta(const FilterTypes& types)
      : decoded_(numpy_format(types.decoded.type)),
        encoded_(numpy_format(types.encoded.type)),
        sum_(promoted(decoded_, encoded_)),
        parts_(types.decoded.type.size() / decoded_.size()),
        is_time_(is_time(types.decoded.type)) {
    const bool has_bool =
        types.decoded.type.kind() == Kind::boolean || types.encoded.type.kind() == Kind::boolean;
    if (has_bool || parts_ != types.encoded.type.size() / encoded_.size() ||
        (is_time_ && &encoded_ != &decoded_)) {
      fail(Errc::unsupported, "delta from {} to {} is not supported", types.decoded.type.name(),
           types.encoded.type.name());
    }
  }

  void encode(const std::byte* from, std::byte* to, std::size_t count) const override {
    if (count != 0) require_first_fits(decoded_.load(from));
    run(Direction::differences, decoded_, from, encoded_, to, count * parts_);
  }

  void decode(const std::byte* from, std::byte* to, std::size_t count) const override {
    count *= parts_;
    if (&sum_ == &encoded_) return run(Direction::sums, sum_, from, decoded_, to, count);
    const Buffer widened(count * sum_.size());
    numpy_cast(from, encoded_, widened.data(), sum_, count);
    run(Direction::sums, sum_, widened.data(), decoded_, to, count);
  }

 private:
  /// numcodecs wraps the differences that do not fit, but refuses a first element that does not.
  void require_first_fits(Number first) const {
    if (encoded_.family != NumberFormat::Family::signed_integer) return;
    const Number whole = first.rounded(Rounding::towards_zero);
    if (whole >= encoded_.lowest() && whole <= encoded_.highest()) return;
    fail(Errc::out_of_range, "the first element, {}, does not fit {}", first.text(), encoded_.name);
  }

  /// Works in the format of `from`, and casts the result to `target`.
  void run(Direction direction, const NumberFormat& format, const std::byte* from,
           const NumberFormat& target, std::byte* to, std::size_t count) const {
    if (&format == &target) return run_in(direction, format, from, to, count);
    const Buffer result(count * format.size());
    run_in(direction, format, from, result.data(), count);
    numpy_cast(result.data(), format, to, target, count);
  }

  void run_in(Direction direction, const NumberFormat& format, const std::byte* from, std::byte* to,
              std::size_t count) const {
    const bool sums = direction == Direction::sums;
    if (format.is_float()) {
      with_float_type(format, [&]<class T>(T) {
        scan<T>(direction, from, to, count, parts_, [sums](T previous, T value) {
          return static_cast<T>(sums ? previous + value : value - previous);
        });
      });
    } else if (is_time_) {
      scan<std::uint64_t>(direction, from, to, count, 1, [sums](auto previous, auto value) {
        constexpr std::uint64_t not_a_time = std::uint64_t{1} << 63;
        if (previous == not_a_time || value == not_a_time) return not_a_time;
        return sums ? previous + value : value - previous;
      });
    } else {
      (sums ? delta_decode : delta_encode)(from, to, count, format.size());
    }
  }

  const NumberFormat& decoded_;
  const NumberFormat& encoded_;
  const NumberFormat& sum_;  ///< What numpy.cumsum adds in.
  std::size_t parts_;
  bool is_time_;
};

}  // namespace

AnyCodec make_delta(CodecSetup& setup) {
  const FilterTypes types = read_filter_types(setup);
  setup.items.is_flat = true;
  return numcodecs_filter(setup, types, std::make_shared<Delta>(types));
}

}  // namespace omnizarr
