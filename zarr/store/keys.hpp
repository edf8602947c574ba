// Checking and walking the keys of any store.
#pragma once

#include "core/function_ref.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// Whether `key` is valid, and so cannot lead outside a store; see Store.
bool is_key(std::string_view key);
/// These throw Errc::invalid_argument for a key or prefix that is not valid.
void require_key(std::string_view key);
void require_prefix(std::string_view prefix);

/// Visits every key below `prefix`, relative to that prefix, with its size, while `visit` returns
/// true.
void walk_keys(const Store& store, const std::string& prefix,
               FunctionRef<bool(const std::string&, std::uint64_t)> visit);

/// Whether anything but temporary files lies below `prefix`.
bool has_entries(const Store& store, const std::string& prefix);

/// Whether more than `most` keys and folders lie below `prefix`. The listing stops as soon as that
/// is known.
bool has_more_entries_than(const Store& store, const std::string& prefix, std::uint64_t most);

}  // namespace omnizarr
