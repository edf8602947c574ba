#include "core/cast.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "core/block.hpp"
#include "core/bytes.hpp"
#include "core/cast_loops.hpp"
#include "core/copy.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/text_cast.hpp"
#include "core/time_cast.hpp"

namespace omnizarr {
namespace {

bool is_number_cast(const DataType& from, const DataType& to) {
  return number_format(from) != nullptr && number_format(to) != nullptr &&
         !(is_time(from) && is_time(to)) &&
         (from.kind() != Kind::complex || to.kind() == Kind::complex);
}

void require_cast(bool is_possible, const DataType& from, const DataType& to, Cast cast) {
  if (is_same_in_memory(from, to)) return;
  if (!is_possible) {
    fail(Errc::invalid_argument, "{} cannot be converted to {}", from.name(), to.name());
  }
  if (cast == Cast::none) {
    fail(Errc::invalid_argument, "the elements are {}, not {}; ask for a cast to convert them",
         from.name(), to.name());
  }
}

/// Calls `visit` with the two addresses of each element.
template <class Visit>
void for_each_element(const ConstView& from, const View& to, const Visit& visit) {
  for_each_row(from, to, [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i) {
      visit(row.from + i * row.from_stride, row.to + i * row.to_stride);
    }
  });
}

/// Converts any numbers, one at a time.
void cast_numbers(const ConstView& from, const DataType& from_type, const View& to,
                  const DataType& to_type, Cast cast) {
  const NumberFormat& source = *number_format(from_type);
  const NumberFormat& target = *number_format(to_type);
  const bool from_complex = from_type.kind() == Kind::complex;
  const bool to_complex = to_type.kind() == Kind::complex;
  const auto store = [&](std::byte* place, Number value) {
    if (!target.store(place, value)) {
      fail(Errc::out_of_range, "{} does not fit {}", value.text(), to_type.name());
    }
    if (cast == Cast::exact && target.load(place) != value && !value.is_nan()) {
      fail(Errc::out_of_range, "{} is not exactly a value of {}", value.text(), to_type.name());
    }
  };
  for_each_element(from, to, [&](const std::byte* element, std::byte* place) {
    store(place, source.load(element));
    if (to_complex) {
      store(place + target.size(), from_complex ? source.load(element + source.size()) : 0);
    }
  });
}

/// Runs a CastLoop, which takes only packed numbers, over views of any layout.
struct LoopCast {
  /// A tile and its converted copy stay in the second-level cache.
  static constexpr std::int64_t tile_bytes = 64 << 10;
  /// Rows that are shorter are worth packing first, since each row costs a call.
  static constexpr std::int64_t long_row = 64;

  CastLoop loop;
  const DataType& from_type;
  const DataType& to_type;
  Cast cast;
  std::size_t swap_width;

  void run(const ConstView& from, const View& to) const {
    if (swap_width == 0 && has_long_rows(from, to)) return convert_rows(from, to);
    if (product(to.shape, std::max(from_type.size(), to_type.size())) <= tile_bytes) {
      return convert_tile(from, to);
    }
    std::size_t axis = 0;
    while (to.shape[axis] == 1) ++axis;
    Dims start(to.shape.size(), 0);
    Dims count = to.shape;
    const std::int64_t half = to.shape[axis] / 2;
    count[axis] = half;
    run(from.box(start, count), to.box(start, count));
    start[axis] = half;
    count[axis] = to.shape[axis] - half;
    run(from.box(start, count), to.box(start, count));
  }

  bool is_packed_step(std::int64_t from_stride, std::int64_t to_stride) const {
    return from_stride == static_cast<std::int64_t>(from_type.size()) &&
           to_stride == static_cast<std::int64_t>(to_type.size());
  }

  bool has_long_rows(const ConstView& from, const View& to) const {
    for (std::size_t axis = 0; axis < to.shape.size(); ++axis) {
      if (to.shape[axis] >= long_row && is_packed_step(from.strides[axis], to.strides[axis])) {
        return true;
      }
    }
    return from.is_packed(from_type.size()) && to.is_packed(to_type.size());
  }

  void convert_tile(const ConstView& from, const View& to) const {
    const Bytes packed = Block{from, swap_width}.to_packed(from_type.size());
    const ConstView source = ConstView::packed(packed.data(), to.shape, from_type.size());
    if (has_long_rows(source, to)) return convert_rows(source, to);
    const Buffer memory(static_cast<std::size_t>(product(to.shape, to_type.size())));
    const View converted = View::packed(memory.data(), to.shape, to_type.size());
    convert_rows(source, converted);
    copy_elements(converted.as_const(), to, to_type.size());
  }

  void convert_rows(const ConstView& from, const View& to) const {
    for_each_row(from, to, [&](const Row& row) {
      if (is_packed_step(row.from_stride, row.to_stride) &&
          loop(row.from, row.to, static_cast<std::size_t>(row.count))) {
        return;
      }
      // The general cast finds the number that the loop has refused, and says why.
      cast_numbers({row.from, {row.count}, {row.from_stride}}, from_type,
                   {row.to, {row.count}, {row.to_stride}}, to_type, cast);
    });
  }
};

}  // namespace

bool is_same_in_memory(const DataType& from, const DataType& to) {
  return from == to || (from.is_variable_length() && to.is_variable_length());
}

void require_convertible(const DataType& from, const DataType& to, Cast cast) {
  require_cast(is_number_cast(from, to) || (holds_text(from) && holds_text(to)) ||
                   TimeCast::between(from, to),
               from, to, cast);
}

void require_number_cast(const DataType& from, const DataType& to, Cast cast) {
  require_cast(is_number_cast(from, to), from, to, cast);
}

void cast_elements(const ConstView& from, const DataType& from_type, const View& to,
                   const DataType& to_type, Cast cast, std::size_t swap_width) {
  if (from_type == to_type && !to_type.is_variable_length()) {
    return copy_elements(from, to, to_type.size(), swap_width);
  }
  if (from_type.is_variable_length() && to_type.is_variable_length()) {
    return for_each_element(from, to, [](const std::byte* element, std::byte* place) {
      *reinterpret_cast<std::string*>(place) = load_le<std::string_view>(element);
    });
  }
  const bool is_real = is_number_cast(from_type, to_type) && to_type.kind() != Kind::complex;
  if (const CastLoop loop = is_real ? find_cast_loop(*number_format(from_type),
                                                     *number_format(to_type), cast == Cast::exact)
                                    : nullptr) {
    return LoopCast{loop, from_type, to_type, cast, swap_width}.run(from, to);
  }
  if (swap_width != 0) {
    const Bytes native = Block{from, swap_width}.to_packed(from_type.size());
    return cast_elements(ConstView::packed(native.data(), from.shape, from_type.size()), from_type,
                         to, to_type, cast);
  }
  if (holds_text(from_type)) {
    for_each_element(from, to, [&](const std::byte* element, std::byte* place) {
      cast_text(element, from_type, place, to_type);
    });
  } else if (const std::optional<TimeCast> time = TimeCast::between(from_type, to_type)) {
    for_each_element(from, to, [&](const std::byte* element, std::byte* place) {
      store_le(place, time->convert(load_le<std::int64_t>(element), cast));
    });
  } else {
    cast_numbers(from, from_type, to, to_type, cast);
  }
}

}  // namespace omnizarr
