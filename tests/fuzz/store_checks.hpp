// What must hold of any store, however damaged.
#pragma once

#include "omnizarr/array.hpp"
#include "tests/fuzz/target.hpp"

namespace omnizarr::fuzz {

/// Options for one thread, and for chunks small enough that a larger allocation is a finding.
ContextOptions small_limits();

struct StoreChecks {
  ContextOptions options = small_limits();
  /// Also validate the store and write to its arrays.
  bool thorough = false;
};

/// Opens the node at `path` and a few below it, and reads the corner of each array in several ways.
void check_store(const std::shared_ptr<Store>& store, const std::string& path,
                 const StoreChecks& checks, Random& random);

/// Writes to an array that was just made, and reads that back.
void check_new_array(const Array& array, Random& random);

}  // namespace omnizarr::fuzz
