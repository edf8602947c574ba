#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "omnizarr/context.hpp"
#include "omnizarr/data_type.hpp"
#include "omnizarr/quirk.hpp"
#include "omnizarr/work_part.hpp"

namespace omnizarr {

struct DiffOptions {
  /// Numbers a and b are equal if |a - b| <= atol + rtol * |b|, or if both are NaN.
  double rtol = 0;
  double atol = 0;
  /// Leave out all metadata but what keeps elements from being compared.
  bool values_only = false;
  /// How many differing elements to list for each array.
  std::size_t max_listed = 10;
  /// The most bytes of elements and chunks held at once, unless a single chunk needs more.
  std::uint64_t memory_bytes = std::uint64_t{512} << 20;
  /// Compare all the metadata, but only this part's share of the elements.
  std::optional<WorkPart> part{};
  /// Is told the bytes done and their total, from any thread, one call at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  std::stop_token stop{};  ///< Checked between chunks; a request throws Errc::cancelled.
  Context context{};
};

struct MetadataDifference {
  std::string path{};  ///< Below the two roots; "" is the roots themselves.
  /// "node", "shape", "data_type", "fill_value", "dimension_names" or "attributes/<name>"; or, for
  /// the storage, "format", "chunks", "shards" or "codecs".
  std::string member{};
  /// JSON text, or "" on the side that has no such thing.
  std::string a{};
  std::string b{};
};

struct ElementDifference {
  std::vector<std::uint64_t> index{};
  /// JSON text, as a v3 fill value is spelled.
  std::string a{};
  std::string b{};
};

/// The elements of two arrays of one shape.
struct ValueComparison {
  std::string path{};
  /// Those that were compared. Both counts stop at 2^64 - 1.
  std::uint64_t elements = 0;
  std::uint64_t differing = 0;
  /// The first that differ, in C order.
  std::vector<ElementDifference> first{};
  /// The largest finite |a - b|, within the tolerance or not.
  double largest_error = 0;
};

struct DiffReport {
  /// Whether `metadata` is empty and no element differs.
  bool equal = true;
  std::vector<MetadataDifference> metadata{};
  /// How the two are stored, which does not make them unequal.
  std::vector<MetadataDifference> storage{};
  /// An entry for each pair of arrays that could be compared.
  std::vector<ValueComparison> arrays{};
  std::vector<Quirk> quirks{};
};

/// Compares two arrays or hierarchies, in any formats and chunkings. Numbers of different types are
/// compared by value. Its time depends on the chunks that exist.
DiffReport diff(const std::string& a, const std::string& b, const DiffOptions& options = {});

}  // namespace omnizarr
