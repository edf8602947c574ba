#include "zarr/hierarchy/attributes.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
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

/// The text of each item of a valid JSON list.
std::vector<std::string_view> item_texts(std::string_view list) {
  std::vector<std::string_view> items;
  for (list = trim(list.substr(1, list.size() - 2)); !list.empty();) {
    MemberScanner scanner(list);
    items.push_back(scanner.skip_value());
    const std::size_t comma = list.find(',', scanner.position());
    list.remove_prefix(comma == std::string_view::npos ? list.size() : comma + 1);
  }
  return items;
}

ObjectText replacement_members(const Json& object, const ObjectText& stored,
                               const std::string& pointer);

/// The text for `value`, which replaces the text `stored` ("" if there is none). A Json cannot hold
/// an integer beyond 64 bits, and may not add a NaN, so each unchanged part keeps its stored text.
std::string replacement_text(const Json& value, std::string_view stored,
                             const std::string& pointer) {
  std::string text = dump_json(value);
  if (!stored.empty() && dump_json(parse_json(stored)) == text) return std::string(stored);
  if (value.is_object() && stored.starts_with('{'))
    return replacement_members(value, ObjectText(stored), pointer).line();
  if (value.is_array() && stored.starts_with('[')) {
    std::vector<std::string_view> old = item_texts(stored);
    old.resize(value.size());
    std::vector<std::string> items(value.size());
    for (std::size_t i = 0; i < items.size(); ++i)
      items[i] = replacement_text(value[i], old[i], pointer + "/" + std::to_string(i));
    return list_text(items);
  }
  require_portable_json(value, pointer);
  return text;
}

ObjectText replacement_members(const Json& object, const ObjectText& stored,
                               const std::string& pointer) {
  std::map<std::string_view, std::string_view> old;
  for (const auto& [name, text] : stored.members()) old[name] = text;
  ObjectText members;
  for (const auto& member : object.items()) {
    const std::string& name = member.key();
    members.add(name, replacement_text(member.value(), old[name], pointer + "/" + name));
  }
  return members;
}

void require_attribute_changes(const Json& changes) {
  if (!changes.is_object() && !changes.is_null())
    fail(Errc::invalid_argument, "attributes must be a JSON object, not {}", changes.type_name());
  require_storable_json(changes);
}

/// The members of a caller's text, in ASCII.
ObjectText parse_attribute_changes(std::string_view text) {
  Json changes;
  try {
    changes = parse_json(text);
  } catch (const Error& error) {
    fail(Errc::invalid_argument, "the attributes: {}", error.cause());
  }
  require_attribute_changes(changes);
  if (changes.is_null()) return {};
  return ObjectText(escape_non_ascii(text.substr(text.find('{'))));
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
  const std::string& path = node.location().shown;
  with_key(path, [&] { require_attribute_changes(changes); });
  return edit_attributes(node, durable, [&](ObjectText& attributes) {
    const ObjectText updates =
        with_key(path, [&] { return replacement_members(changes, attributes, ""); });
    attributes.remove_all(removed).update(updates);
  });
}

NodePtr update_attributes_text(const Node& node, bool durable, std::string_view changes,
                               const std::vector<std::string>& removed) {
  const ObjectText updates =
      with_key(node.location().shown, [&] { return parse_attribute_changes(changes); });
  return edit_attributes(node, durable, [&](ObjectText& attributes) {
    attributes.remove_all(removed).update(updates);
  });
}

}  // namespace omnizarr
