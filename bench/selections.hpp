// What the operations of bench_engine select. time_peer.py has the peers select the same.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/file_blob.hpp"
#include "omnizarr/omnizarr.hpp"

namespace omnizarr::bench {

/// 500 boxes of side 48, spread over a volume.
inline std::vector<Selection> windows_of(const Shape& shape) {
  constexpr std::int64_t side = 48;
  constexpr std::array<std::int64_t, 3> steps{7919, 104729, 1299709};
  std::vector<Selection> boxes(500);
  for (std::size_t i = 0; i < boxes.size(); ++i) {
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      const std::int64_t low = static_cast<std::int64_t>(i) * steps[axis] % (shape[axis] - side);
      boxes[i].push_back(range(low, low + side));
    }
  }
  return boxes;
}

/// The selection of "read", "rows", "columns" or "points", with the indices that workloads.py wrote
/// beside the array at `path`.
inline Selection selection_for(const std::string& operation, const std::string& path,
                               std::size_t rank) {
  if (operation == "read") return {};
  const auto file = open_file_blob(path + "." + operation);
  if (!file) fail(Errc::not_found, "{}.{} is missing", path, operation);
  std::vector<std::int64_t> indices(file->size() / sizeof(std::int64_t));
  file->read_into(0, std::as_writable_bytes(std::span(indices)));
  if (operation == "rows") return {Index::list(indices), Index()};
  if (operation == "columns") return {Index(), Index::list(indices)};
  const std::size_t count = indices.size() / rank;
  Selection points;
  for (std::size_t axis = 0; axis < rank; ++axis)
    points.push_back(Index::coordinates(std::span(indices).subspan(axis * count, count)));
  return points;
}

}  // namespace omnizarr::bench
