#include "core/cast.hpp"

#include "core/copy.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

bool is_time(const DataType& type) {
  return type.kind() == Kind::datetime || type.kind() == Kind::timedelta;
}

}  // namespace

bool is_same_in_memory(const DataType& from, const DataType& to) {
  return from == to || (from.is_variable_length() && to.is_variable_length());
}

void require_convertible(const DataType& from, const DataType& to, Cast cast) {
  if (is_same_in_memory(from, to)) return;
  const bool convertible = number_format(from) != nullptr && number_format(to) != nullptr &&
                           !(is_time(from) && is_time(to)) &&
                           (from.kind() != Kind::complex || to.kind() == Kind::complex);
  if (!convertible) {
    fail(Errc::invalid_argument, "{} cannot be converted to {}", from.name(), to.name());
  }
  if (cast == Cast::none) {
    fail(Errc::invalid_argument, "the elements are {}, not {}; ask for a cast to convert them",
         from.name(), to.name());
  }
}

void cast_elements(const ConstView& from, const DataType& from_type, const View& to,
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
  for_each_row(from, to, [&](const Row& row) {
    for (std::int64_t i = 0; i < row.count; ++i) {
      const std::byte* element = row.from + i * row.from_stride;
      std::byte* place = row.to + i * row.to_stride;
      store(place, source.load(element));
      if (to_complex) {
        store(place + target.size(), from_complex ? source.load(element + source.size()) : 0);
      }
    }
  });
}

}  // namespace omnizarr
