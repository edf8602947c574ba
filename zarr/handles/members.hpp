// Opening the members of a group.
#pragma once

#include <cstddef>

#include "core/function_ref.hpp"
#include "omnizarr/context.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// Calls `visit` with 0 to `count` - 1: concurrently if `store` has latency, and otherwise in
/// order. Either way, it throws the exception of the lowest number that has one. Calls may nest.
void for_each_member(const Store& store, const Context& context, std::size_t count,
                     FunctionRef<void(std::size_t)> visit);

}  // namespace omnizarr
