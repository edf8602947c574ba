// Going through a sparse array without touching its absent chunks.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "zarr/handles/handles.hpp"

namespace omnizarr {

/// The part within the array of each chunk that is present, inner chunks of shards too.
class SparseBoxes {
 public:
  /// Returns std::nullopt if the array is better read as a whole: it is small, most of its chunks
  /// are present, or its store cannot list.
  static std::optional<SparseBoxes> of(const ArrayState& array, const Job& job);

  std::size_t size() const { return rows_.size(); }
  Region operator[](std::size_t position) const;

 private:
  /// The start and then the shape of each box. A Region is many times larger.
  std::vector<std::vector<std::int64_t>> rows_;
};

}  // namespace omnizarr
