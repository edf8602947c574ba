#pragma once

#include <optional>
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

template <class T>
struct ReadResult {
  NdArray<T> values{};  ///< Empty if there is an error.
  std::optional<Error> error{};
};

/// Works like read_many_into, but allocates the memory for the results.
template <class T>
[[nodiscard]] std::vector<ReadResult<T>> read_many(const std::vector<Array>& arrays,
                                                   const Selection& selection = {},
                                                   const ReadOptions& options = {}) {
  std::vector<ReadResult<T>> results(arrays.size());
  std::vector<Array> suited;
  std::vector<ArrayView> views;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    try {
      results[i].values = NdArray<T>(arrays[i].shape_of(selection, options));
      suited.push_back(arrays[i]);
      views.push_back(results[i].values.view());
    } catch (const Error& error) {
      results[i].error = error;
    }
  }
  const auto errors = read_many_into(suited, selection, views, options);
  auto error = errors.begin();
  for (ReadResult<T>& result : results) {
    if (!result.error) result.error = *error++;
    if (result.error) result.values = NdArray<T>();
  }
  return results;
}

}  // namespace omnizarr
