#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "omnizarr/context.hpp"
#include "omnizarr/data_type.hpp"
#include "omnizarr/export.hpp"
#include "omnizarr/group.hpp"
#include "omnizarr/quirk.hpp"
#include "omnizarr/work_part.hpp"

namespace omnizarr {

struct DiffOptions {
  /// Numbers a and b are equal if |a - b| <= atol + rtol * |b|, or if both are NaN.
  double rtol = 0;
  double atol = 0;
  /// Ignore other files, and differences in metadata except those that prevent the elements from
  /// being compared.
  bool values_only = false;
  /// How many differing elements to list for each array.
  std::size_t max_listed = 10;
  /// The memory budget for the elements and chunks held at once. It is exceeded only if a single
  /// chunk needs more.
  std::uint64_t memory_bytes = std::uint64_t{512} << 20;
  /// Compare all the metadata, but only this part's share of the elements.
  std::optional<WorkPart> part{};
  /// Receives the bytes done and the total. It is called from any thread, one call at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  std::stop_token stop{};  ///< A stop request ends the call promptly with Errc::cancelled.
  /// If this is left as the default, a call that takes handles uses their own Contexts.
  Context context{};
};

struct MetadataDifference {
  std::string path{};  ///< Relative to the two roots; "" means the roots themselves.
  /// What differs: "node", "shape", "data_type", "fill_value", "dimension_names" or
  /// "attributes/<name>". In DiffReport::storage it is "format", "chunks", "shards" or "codecs".
  /// It is "file" for a file that is neither metadata nor a chunk, such as a Parquet table. `path`
  /// is then the file's, and `a` and `b` are objects with its "size". If the sizes are equal, they
  /// also have the "offset" and the value of the first "byte" that differs.
  std::string member{};
  /// The value on each side as JSON text, or "" on a side that lacks it.
  std::string a{};
  std::string b{};
};

struct ElementDifference {
  std::vector<std::uint64_t> index{};
  /// The element on each side as JSON text, written like a v3 fill value.
  std::string a{};
  std::string b{};
};

/// The result of comparing the elements of two arrays of the same shape.
struct ValueComparison {
  std::string path{};
  /// How many elements were compared, and how many differ. Both counts saturate at 2^64 - 1.
  std::uint64_t elements = 0;
  std::uint64_t differing = 0;
  /// The first differing elements, in C order.
  std::vector<ElementDifference> first{};
  /// The largest finite |a - b|, whether or not it is within the tolerance.
  double largest_error = 0;
};

struct DiffReport {
  /// Whether `metadata` is empty and no element differs.
  bool equal = true;
  std::vector<MetadataDifference> metadata{};
  /// Differences in how the two sides are stored. These do not affect `equal`.
  std::vector<MetadataDifference> storage{};
  /// An entry for each pair of arrays that could be compared.
  std::vector<ValueComparison> arrays{};
  std::vector<Quirk> quirks{};
  /// What was left out of the comparison, or may have been. Each begins with a path or URL.
  std::vector<std::string> warnings{};
};

/// Compares two arrays or hierarchies, which may have any formats and chunk shapes. Numbers of
/// different types are compared by value. The running time depends on the chunks that exist.
OMNIZARR_EXPORT DiffReport diff(const std::string& a, const std::string& b,
                                const DiffOptions& options = {});
/// Compares what the stores of two handles hold now. The handles may be in any stores.
OMNIZARR_EXPORT DiffReport diff(const ArrayOrGroup& a, const ArrayOrGroup& b,
                                const DiffOptions& options = {});

}  // namespace omnizarr
