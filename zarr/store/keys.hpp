// Checking and walking the keys of any store.
#pragma once

#include "core/function_ref.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// False for what could lead outside a store; see Store.
bool is_key(std::string_view key);
/// These throw Errc::invalid_argument for that.
void require_key(std::string_view key);
void require_prefix(std::string_view prefix);

/// Whether a segment names one of omnizarr's own unfinished files or folders.
bool is_temporary_name(std::string_view name);

/// Visits every key below `prefix`, given without it, and its size, while `visit` returns true.
void walk_keys(const Store& store, const std::string& prefix,
               FunctionRef<bool(const std::string&, std::uint64_t)> visit);

/// Whether anything but temporary files lies below `prefix`.
bool has_entries(const Store& store, const std::string& prefix);

/// Calls `attempt` until it returns true, pausing at random after each lost race. A Errc::conflict
/// that it throws counts as one. Gives up with Errc::conflict, placed at `key`.
void retry_until_won(std::string_view key, FunctionRef<bool()> attempt);

}  // namespace omnizarr
