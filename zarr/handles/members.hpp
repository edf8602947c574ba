// Opening the members of a group.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/function_ref.hpp"
#include "omnizarr/context.hpp"
#include "omnizarr/store.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// Calls `visit` with 0 to `count` - 1: concurrently if `store` has latency, and otherwise in
/// order. Either way, it throws the exception of the lowest number that has one. Calls may nest.
void for_each_member(const Store& store, const Context& context, std::size_t count,
                     FunctionRef<void(std::size_t)> visit);

/// Finds out which members of `group` are arrays, with no thread for a request in flight. The
/// result has no value for a member whose usual document is absent, forbidden or damaged, and none
/// at all unless the store is asynchronous. Node::child() knows what to make of those.
std::vector<std::optional<bool>> peek_at_members(const Node& group, const Context& context,
                                                 const std::vector<std::string>& names);

}  // namespace omnizarr
