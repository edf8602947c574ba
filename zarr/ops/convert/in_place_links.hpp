// What symbolic links mean for a conversion in place. A store that is not a local folder has none.
#pragma once

#include <initializer_list>
#include <string_view>

#include "core/function_ref.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// The same folder under the name that has no links in it.
Location without_links(const Location& location);

/// Throws Errc::invalid_argument if converting `tree` would change anything outside its root's
/// folder, or would write one node's metadata over another's.
void require_no_links_out(const Tree& tree);

/// Removes the documents of those names from each node within the root's folder. A link is removed
/// before the document that it leads to, so none is left dangling; otherwise the root comes last.
void erase_documents(const Tree& tree, std::initializer_list<std::string_view> names, bool durable,
                     FunctionRef<void(const Location&)> before_each);

}  // namespace omnizarr
