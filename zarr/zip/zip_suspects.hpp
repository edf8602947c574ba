// Telling, from the directory alone, which names of a zip file may be damaged.
#pragma once

#include <algorithm>

#include "zarr/zip/zip_directory.hpp"

namespace omnizarr {

/// Positions in a list of entries.
using ZipPositions = std::vector<std::size_t>;

struct ZipSuspects {
  /// Entries that are neither a document nor a chunk of an array, or whose names are spelled
  /// unlike most. Most damage leaves such a name.
  ZipPositions strays;
  /// Entries that a sound file may well have, but that may be missing from the listing of a folder:
  /// each chunk that alone has the greatest index along an axis, and so may lie outside the grid,
  /// and each name that occurs twice. They are sorted by that folder.
  std::vector<std::pair<std::string, ZipPositions>> by_folder;
};

/// `entries` must be sorted by name.
ZipSuspects find_zip_suspects(const NamedZipEntries& entries);

/// Visits the position of each pair in `sorted` whose first member differs from `name` in just one
/// byte, or not at all. `visit` is also given the bits that differ.
template <class Pairs, class Visit>
void for_each_similar_name(const Pairs& sorted, std::string_view name, Visit visit) {
  auto first = sorted.begin();
  auto last = sorted.end();
  // Visits the pairs from `from` to `to` whose names equal `name` after the first `length` bytes.
  const auto visit_equal = [&](auto from, auto to, std::size_t length, unsigned bits) {
    const auto rest = [&](const auto& pair) { return std::string_view(pair.first).substr(length); };
    from = std::partition_point(from, to,
                                [&](const auto& pair) { return rest(pair) < name.substr(length); });
    for (; from != to && rest(*from) == name.substr(length); ++from) {
      visit(static_cast<std::size_t>(from - sorted.begin()), bits);
    }
  };
  // All names from `first` to `last` start with the first `length` bytes of `name`.
  for (std::size_t length = 0; length < name.size(); ++length) {
    auto from = std::partition_point(first, last,
                                     [&](const auto& pair) { return pair.first.size() == length; });
    const auto end = last;
    first = last;
    while (from != end) {
      const char byte = from->first[length];
      const auto has_byte = [&](const auto& pair) { return pair.first[length] == byte; };
      const auto to = has_byte(end[-1]) ? end : std::partition_point(from, end, has_byte);
      if (byte == name[length]) {
        first = from;
        last = to;
      } else {
        visit_equal(from, to, length + 1, static_cast<unsigned char>(byte ^ name[length]));
      }
      from = to;
    }
  }
  visit_equal(first, last, name.size(), 0);
}

}  // namespace omnizarr
