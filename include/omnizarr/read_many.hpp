#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "omnizarr/array.hpp"
#include "omnizarr/error.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

/// Reads `selection` from each array into the view at the same position in `out`, all in one
/// parallel pass. Returns one entry per array, which holds its error if it failed; the other arrays
/// are still read. The call throws only if the numbers of arrays and views differ, if a stop is
/// requested, or if the progress callback throws. Progress is reported for all the arrays together,
/// and an array that fails counts as done.
[[nodiscard]] OMNIZARR_EXPORT std::vector<std::optional<Error>> read_many_into(
    const std::vector<Array>& arrays, const Selection& selection, const std::vector<ArrayView>& out,
    const ReadOptions& options = {});

/// One item of a batch: the arguments of Array::read_into.
struct ReadRequest {
  Array array;
  Selection selection{};
  ArrayView out{};
};

/// Reads any selections of any arrays in one parallel pass. A chunk that several requests need is
/// fetched and decoded once, without a cache. That holds for different handles to one array too, if
/// they have the same Context, Store object and `strict` option, and have seen the same shape.
/// Handles that were opened by the same URL have the same Store object. The views must not overlap.
/// Errors and progress are as in read_many_into, with one entry per request: a damaged chunk fails
/// only the requests that need it.
[[nodiscard]] OMNIZARR_EXPORT std::vector<std::optional<Error>> read_batch_into(
    const std::vector<ReadRequest>& requests, const ReadOptions& options = {});

template <class T>
struct ReadResult {
  NdArray<T> values{};  ///< Empty if there is an error.
  std::optional<Error> error{};
};

namespace detail {

/// Reads `count` requests, which `request_at` returns without their views, into new memory.
template <class T, class RequestAt>
std::vector<ReadResult<T>> read_allocating(std::size_t count, const RequestAt& request_at,
                                           const ReadOptions& options) {
  std::vector<ReadResult<T>> results(count);
  std::vector<ReadRequest> suited;
  suited.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    try {
      ReadRequest request = request_at(i);
      results[i].values = NdArray<T>(request.array.shape_of(request.selection, options));
      request.out = results[i].values.view();
      suited.push_back(std::move(request));
    } catch (const Error& error) {
      results[i].error = error;
    }
  }
  const auto errors = read_batch_into(suited, options);
  auto error = errors.begin();
  for (ReadResult<T>& result : results) {
    if (!result.error) result.error = *error++;
    if (result.error) result.values = NdArray<T>();
  }
  return results;
}

}  // namespace detail

/// Works like read_many_into, but allocates the memory for the results.
template <class T>
[[nodiscard]] std::vector<ReadResult<T>> read_many(const std::vector<Array>& arrays,
                                                   const Selection& selection = {},
                                                   const ReadOptions& options = {}) {
  return detail::read_allocating<T>(
      arrays.size(),
      [&](std::size_t i) {
        return ReadRequest{arrays[i], selection};
      },
      options);
}

/// Works like read_batch_into for one array, but allocates the memory for the results.
template <class T>
[[nodiscard]] std::vector<ReadResult<T>> read_batch(const Array& array,
                                                    const std::vector<Selection>& selections,
                                                    const ReadOptions& options = {}) {
  return detail::read_allocating<T>(
      selections.size(),
      [&](std::size_t i) {
        return ReadRequest{array, selections[i]};
      },
      options);
}

}  // namespace omnizarr
