// Listing a store whose keys are in a std::map.
#pragma once

#include <vector>

#include "omnizarr/store.hpp"

namespace omnizarr {

/// Returns the entries directly below `prefix`. `size_of` gives the size of a mapped value.
template <class Map, class SizeOf>
std::vector<StoreEntry> entries_below(const Map& keys, std::string_view prefix, SizeOf size_of) {
  std::vector<StoreEntry> entries;
  for (auto next = keys.lower_bound(prefix);
       next != keys.end() && next->first.starts_with(prefix);) {
    const std::size_t slash = next->first.find('/', prefix.size());
    if (slash == std::string::npos) {
      entries.push_back({next->first.substr(prefix.size()), false, size_of(next->second)});
      ++next;
    } else {
      entries.push_back({next->first.substr(prefix.size(), slash - prefix.size()), true, 0});
      next = keys.lower_bound(next->first.substr(0, slash) + static_cast<char>('/' + 1));
    }
  }
  return entries;
}

}  // namespace omnizarr
