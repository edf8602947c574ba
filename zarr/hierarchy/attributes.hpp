// Changing a v2 or v3 node's metadata in place. Members that do not change keep their text.
#pragma once

#include "core/function_ref.hpp"
#include "core/json_text.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr {

using MemberEdit = FunctionRef<void(ObjectText&)>;

/// Each edits what the store holds now, refreshes consolidated copies, and returns the new node.
/// `edit` runs again if another writer gets in between.
NodePtr edit_metadata(const Node& node, bool durable, MemberEdit edit);
NodePtr edit_attributes(const Node& node, bool durable, MemberEdit edit);

/// As Array::update_attributes.
NodePtr update_attributes(const Node& node, bool durable, const Json& changes,
                          const std::vector<std::string>& removed);

}  // namespace omnizarr
