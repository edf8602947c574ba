#include "zarr/hierarchy/attributes.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"

namespace omnizarr {
namespace {

std::string edit_object(const Node& node, std::string_view name, bool durable, MemberEdit edit) {
  require_refreshable({node.location(), node.format(), Changed::node});
  if (!node.is_array()) ensure_group(node.location(), node.format(), durable);
  const auto text =
      edit_document(node.location(), name, durable, [&](const std::optional<std::string>& old) {
        if (!old && name != v2_attributes_name) fail(Errc::not_found, "it has been erased");
        const std::string current = old.value_or("{}");
        const bool is_null = parse_json(current).is_null() && name == v2_attributes_name;
        ObjectText members(is_null ? "{}" : current);
        edit(members);
        return std::optional(members.text() + "\n");
      });
  refresh_consolidated(node.location(), node.format(), Changed::node, durable);
  return text.value_or("");
}

}  // namespace

NodePtr edit_metadata(const Node& node, bool durable, MemberEdit edit) {
  return make_zarr_node(
      node.location(), node.format(), node.is_array(),
      edit_object(node, document_name(node.format(), node.is_array()), durable, edit));
}

NodePtr edit_attributes(const Node& node, bool durable, MemberEdit edit) {
  if (node.format() == Format::v2) {
    edit_object(node, v2_attributes_name, durable, edit);
    return make_zarr_node(node.location(), node.format(), node.is_array(), node.document());
  }
  return edit_metadata(node, durable, [&](ObjectText& document) {
    const std::string old = document.get("attributes").value_or("null");
    ObjectText attributes(old == "null" ? "{}" : old);
    edit(attributes);
    document.set("attributes", attributes.text(1));
  });
}

NodePtr update_attributes(const Node& node, bool durable, const Json& changes,
                          const std::vector<std::string>& removed) {
  if (!changes.is_object() && !changes.is_null()) {
    fail(Errc::invalid_argument, "attributes must be a JSON object, not {}", changes.type_name());
  }
  with_key(node.location().shown, [&] { require_portable_json(changes); });
  return edit_attributes(node, durable, [&](ObjectText& attributes) {
    attributes.remove_all(removed);
    ObjectText updates;
    for (const auto& change : changes.items()) updates.add(change.key(), dump_json(change.value()));
    attributes.update(updates);
  });
}

}  // namespace omnizarr
