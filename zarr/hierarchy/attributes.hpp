// Changing a v2 or v3 node's metadata in place. Members that do not change keep their text.
#pragma once

#include "core/function_ref.hpp"
#include "core/json_text.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr {

using MemberEdit = FunctionRef<void(ObjectText&)>;

/// Both functions edit the document that the store holds now, refresh its consolidated copies, and
/// return the new node. `edit` runs again if another writer changes the document meanwhile.
NodePtr edit_metadata(const Node& node, bool durable, MemberEdit edit);
NodePtr edit_attributes(const Node& node, bool durable, MemberEdit edit);

/// These implement the members of Array that have the same names, and return the new node.
NodePtr update_attributes(const Node& node, bool durable, const Json& changes,
                          const std::vector<std::string>& removed);
NodePtr update_attributes_text(const Node& node, bool durable, std::string_view changes,
                               const std::vector<std::string>& removed);

}  // namespace omnizarr
