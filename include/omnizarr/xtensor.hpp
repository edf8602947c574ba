/// Functions that read into xtensor containers and views, and write any xtensor expression.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#if __has_include(<xtensor/containers/xarray.hpp>)
#include <xtensor/containers/xarray.hpp>
#else
#include <xtensor/xarray.hpp>
#endif

#include "omnizarr/array.hpp"

namespace omnizarr {
namespace detail {

template <class E>
constexpr bool is_strided_memory =
    std::conjunction_v<xt::has_data_interface<E>, xt::has_strides<E>>;

template <class View, class E>
View view_of_xtensor(E& values) {
  using T = typename std::remove_const_t<E>::value_type;
  View view{values.data() + values.data_offset(), DataType::of<T>(),
            Shape(values.shape().begin(), values.shape().end())};
  for (const auto stride : values.strides()) {
    view.byte_strides.push_back(static_cast<std::int64_t>(stride) *
                                static_cast<std::int64_t>(sizeof(T)));
  }
  return view;
}

}  // namespace detail

/// Reads into a container or strided view that already has the selection's shape, in any layout.
template <class E>
void read_into_xtensor(const Array& array, const Selection& selection, E&& out,
                       const ReadOptions& options = {}) {
  static_assert(detail::is_strided_memory<std::remove_cvref_t<E>>,
                "the destination must be a container or a strided view of one");
  array.read_into(selection, detail::view_of_xtensor<ArrayView>(out), options);
}

template <class T>
xt::xarray<T> read_xtensor(const Array& array, const Selection& selection = {},
                           const ReadOptions& options = {}) {
  auto values = xt::xarray<T>::from_shape(array.shape_of(selection, options));
  read_into_xtensor(array, selection, values, options);
  return values;
}

/// Writes an expression of the selection's shape. Containers and strided views are not copied.
template <class E>
void write_xtensor(const Array& array, const Selection& selection,
                   const xt::xexpression<E>& expression, const WriteOptions& options = {}) {
  if constexpr (detail::is_strided_memory<E>) {
    array.write(selection, detail::view_of_xtensor<ConstArrayView>(expression.derived_cast()),
                options);
  } else {
    write_xtensor(array, selection, xt::xarray<typename E::value_type>(expression), options);
  }
}

}  // namespace omnizarr
