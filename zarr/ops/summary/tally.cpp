#include "zarr/ops/summary/tally.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "core/data_type.hpp"
#include "zarr/ops/summary/exact_sum.hpp"
#include "zarr/ops/summary/histogram.hpp"

namespace omnizarr {
namespace {

/// A finite double is its mantissa times a power of two, which its 12 top bits give with the sign.
struct DoubleParts {
  explicit DoubleParts(double value) {
    constexpr std::uint64_t leading_one = std::uint64_t{1} << 52;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    top = static_cast<std::size_t>(bits >> 52);
    mantissa = (bits & (leading_one - 1)) | (top % 2048 != 0 ? leading_one : 0);
  }
  static int exponent_of(std::size_t top_bits) {
    return std::max(static_cast<int>(top_bits % 2048), 1) - 1 + ExactSum::least_exponent;
  }
  static bool is_negative(std::size_t top_bits) { return top_bits >= 2048; }

  std::size_t top;
  std::uint64_t mantissa;
};

/// `T` is the alternative of ExactNumber that holds the elements.
template <class T>
class TallyOf final : public Tally {
 public:
  TallyOf(const ElementMeaning& meaning, std::uint32_t max_bins)
      : type_(meaning.type), format_(*number_format(type_)), histogram_(max_bins) {
    for (const std::string& element : meaning.missing) {
      const Number mark = format_.load(reinterpret_cast<const std::byte*>(element.data()));
      if (!mark.is_nan()) marks_.push_back(static_cast<T>(mark));
    }
    if (is_time(type_)) marks_.push_back(std::numeric_limits<T>::lowest());
    std::sort(marks_.begin(), marks_.end());
    marks_.erase(std::unique(marks_.begin(), marks_.end()), marks_.end());
  }

  void add(std::span<const std::byte> elements) override {
    using Half =
        std::conditional_t<is_float, float,
                           std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>;
    if (type_.size() == 1) return count_patterns<std::uint8_t>(elements);
    if (type_.size() == 2) return count_patterns<std::uint16_t>(elements);
    if (type_.size() == 4) return add_blocks<Half>(elements);
    add_blocks<T>(elements);
  }

  void add_repeated(const std::byte* element, std::uint64_t times) override {
    const T value = normalized(static_cast<T>(format_.load(element)));
    if (times == 0 || !admit(value, times)) return;
    valid_ += times;
    histogram_.cover(value, value);
    histogram_.add(value, times);
    if constexpr (is_float) {
      const DoubleParts parts(value);
      sum_.add_times(parts.mantissa, DoubleParts::exponent_of(parts.top), value < 0, times);
    } else {
      sum_.add_times(magnitude_of(value), 0, std::cmp_less(value, 0), times);
    }
  }

  void merge(Tally& other) override {
    auto& same = static_cast<TallyOf&>(other);
    same.settle();
    missing_ += same.missing_;
    infinite_ += same.infinite_;
    valid_ += same.valid_;
    sum_.add(same.sum_);
    histogram_.merge(same.histogram_);
  }

  ValueSummary finish() override {
    settle();
    ValueSummary summary{.data_type = type_,
                         .count = missing_ + infinite_ + valid_,
                         .missing = missing_,
                         .infinite = infinite_,
                         .valid = valid_,
                         .bin_counts = histogram_.counts()};
    summary.missing_values.assign(marks_.begin() + (is_time(type_) ? 1 : 0), marks_.end());
    if (valid_ == 0) return summary;
    summary.bin_edges.resize(summary.bin_counts.size() + 1);
    for (std::size_t i = 0; i < summary.bin_edges.size(); ++i)
      summary.bin_edges[i] = histogram_.edge(i);
    summary.min = summary.bin_edges.front();
    summary.max = summary.bin_edges.back();
    summary.mean = sum_.divided_by(valid_);
    return summary;
  }

 private:
  static constexpr bool is_float = std::is_floating_point_v<T>;

  /// Turns -0.0 into 0.0, since the least of the two would depend on their order.
  static T normalized(T value) { return value + T(); }

  template <class Integer>
  static std::uint64_t magnitude_of(Integer value) {
    const auto bits = static_cast<std::uint64_t>(value);
    return std::cmp_less(value, 0) ? 0 - bits : bits;
  }

  /// Returns whether the value is valid, and otherwise counts it.
  bool admit(T value, std::uint64_t times) {
    const bool is_marked = !marks_.empty() && value >= marks_.front() && value <= marks_.back() &&
                           std::binary_search(marks_.begin(), marks_.end(), value);
    if constexpr (is_float) {
      if (!is_marked && !std::isfinite(value)) {
        (std::isnan(value) ? missing_ : infinite_) += times;
        return false;
      }
    }
    if (is_marked) missing_ += times;
    return !is_marked;
  }

  /// A narrow type has so few values that counting each is the quickest way.
  template <class Bits>
  void count_patterns(std::span<const std::byte> elements) {
    patterns_.resize(std::size_t{1} << (8 * sizeof(Bits)));
    std::uint64_t* const patterns = patterns_.data();
    for (std::size_t at = 0; at < elements.size(); at += sizeof(Bits)) {
      Bits bits = 0;
      std::memcpy(&bits, elements.data() + at, sizeof bits);
      ++patterns[bits];
    }
  }

  /// The histogram needs the range of the values first, so they go through in blocks that stay in
  /// the processor's cache.
  template <class Stored>
  void add_blocks(std::span<const std::byte> elements) {
    std::array<T, 1024> block{};
    while (!elements.empty()) {
      const std::size_t size = std::min(elements.size(), block.size() * sizeof(Stored));
      std::size_t kept = 0;
      T low = std::numeric_limits<T>::max();
      T high = std::numeric_limits<T>::lowest();
      for (std::size_t at = 0; at < size; at += sizeof(Stored)) {
        Stored stored{};
        std::memcpy(&stored, elements.data() + at, sizeof stored);
        const T value = stored;
        if (!admit(value, 1)) continue;
        block[kept++] = value;
        low = std::min(low, value);
        high = std::max(high, value);
      }
      elements = elements.subspan(size);
      if (kept == 0) continue;
      valid_ += kept;
      histogram_.cover(normalized(low), normalized(high));
      histogram_.add({block.data(), kept});
      add_to_sum({block.data(), kept});
    }
  }

  void add_to_sum(std::span<const T> block) {
    if constexpr (is_float) {
      mantissas_.resize(4096);
      std::uint64_t* const mantissas = mantissas_.data();
      for (const double value : block) {
        const DoubleParts parts(value);
        mantissas[parts.top] += parts.mantissa;
        if (mantissas[parts.top] < parts.mantissa)
          sum_.add(1, DoubleParts::exponent_of(parts.top) + 64, std::signbit(value));
      }
    } else {
      std::uint64_t low_halves = 0;
      T high_halves = 0;
      for (const T value : block) {
        low_halves += static_cast<std::uint32_t>(value);
        high_halves += value >> 32;
      }
      sum_.add(low_halves, 0, false);
      sum_.add(magnitude_of(high_halves), 32, std::cmp_less(high_halves, 0));
    }
  }

  /// Moves what the two tables hold to the totals.
  void settle() {
    for (std::size_t bits = 0; bits < patterns_.size(); ++bits) {
      if (patterns_[bits] == 0) continue;
      const auto one_byte = static_cast<std::byte>(bits);
      const auto two_bytes =
          std::bit_cast<std::array<std::byte, 2>>(static_cast<std::uint16_t>(bits));
      add_repeated(type_.size() == 1 ? &one_byte : two_bytes.data(), patterns_[bits]);
    }
    for (std::size_t top = 0; top < mantissas_.size(); ++top)
      sum_.add(mantissas_[top], DoubleParts::exponent_of(top), DoubleParts::is_negative(top));
    patterns_.clear();
    mantissas_.clear();
  }

  const DataType type_;
  const NumberFormat& format_;
  /// The missing values in ascending order, with NaT but without NaN.
  std::vector<T> marks_;
  std::uint64_t missing_ = 0;
  std::uint64_t infinite_ = 0;
  std::uint64_t valid_ = 0;
  ExactSum sum_;
  GrowingHistogram<T> histogram_;
  /// How often each bit pattern of a narrow type has occurred.
  std::vector<std::uint64_t> patterns_;
  /// For each DoubleParts::top, the sum of the mantissas, modulo 2^64.
  std::vector<std::uint64_t> mantissas_;
};

}  // namespace

std::unique_ptr<Tally> make_tally(const ElementMeaning& meaning, std::uint32_t max_bins) {
  const NumberFormat& format = *number_format(meaning.type);
  if (format.is_float()) return std::make_unique<TallyOf<double>>(meaning, max_bins);
  if (format.family == NumberFormat::Family::signed_integer)
    return std::make_unique<TallyOf<std::int64_t>>(meaning, max_bins);
  return std::make_unique<TallyOf<std::uint64_t>>(meaning, max_bins);
}

}  // namespace omnizarr
