#include "zarr/metadata/consolidated.hpp"

#include "core/bytes.hpp"
#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/store/entry_roles.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

using Documents = Consolidated::Documents;

std::string key_of_copy(const Location& group, Format format, const CopyList::Copy& copy) {
  return group.key(copy.name).append(format == Format::v2 ? "" : "/zarr.json");
}

void add_all(CopyList& list, const Location& group, const Documents& documents) {
  for (const auto& [key, text] : documents) list.add(key.substr(group.prefix.size()), text);
}

/// Adds the document `name` below `folder`, and returns it, if it is there.
std::optional<JsonCursor> collect_document(const Location& folder, std::string_view name,
                                           Format format, Documents& documents) {
  const auto text = read_document(folder, name);
  if (!text) return std::nullopt;
  JsonCursor parsed = JsonCursor::parse(*text, folder.show(name));
  const bool is_attributes = name.ends_with(v2_attributes_name);
  if (is_attributes && parsed.is_null()) return std::nullopt;
  if (!parsed.is_object()) parsed.expected("an object");
  ObjectText members(*text);
  if (!is_attributes) members.remove(v3_consolidated_member);
  documents[folder.key(name)] = members.text(format == Format::v2 ? 2 : 3);
  return parsed;
}

/// Returns whether further nodes may lie below the node.
bool add_node(const Location& node, Format format, Documents& documents) {
  const auto add = [&](std::string_view name) {
    return collect_document(node, name, format, documents);
  };
  if (format == Format::v3) {
    const auto document = add(v3_document_name);
    return !document || !is_v3_array(*document);
  }
  const bool is_array = add(v2_array_name).has_value();
  if (is_array || add(v2_group_name)) add(v2_attributes_name);
  return !is_array;
}

}  // namespace

std::string_view consolidated_holder_name(Format format) {
  return format == Format::v2 ? v2_consolidated_name : v3_document_name;
}

void collect_node(const Location& node, Format format, Documents& documents) {
  add_node(node, format, documents);
}

void collect_tree(const Location& node, Format format, Documents& documents) {
  const std::size_t before = documents.size();
  if (!add_node(node, format, documents)) return;
  const bool has_metadata = documents.size() != before;
  std::vector<std::string> folders;
  node.store->list(node.prefix, [&](const StoreEntry& entry) {
    if (entry.is_prefix && !is_never_member(entry.name)) folders.push_back(entry.name);
    return true;
  });
  for (const std::string& folder : folders) collect_tree(node.child(folder), format, documents);
  // Readers of consolidated metadata need an entry for every group on the way to a node.
  if (!has_metadata && documents.size() != before) {
    documents[node.key(document_name(format, false))] = ObjectText(author_group(format)).line();
  }
}

std::shared_ptr<const Consolidated> Consolidated::of_group(const Location& group, Format format,
                                                           std::string_view document) {
  return of_group(group, format, JsonOutline(Bytes(std::string(document)), outline_v3_document));
}

std::shared_ptr<const Consolidated> Consolidated::of_group(const Location& group, Format format,
                                                           const JsonOutline& document) {
  std::optional<JsonOutline> holder;
  if (format == Format::v2) {
    if (auto text = read_document_bytes(group, v2_consolidated_name))
      holder.emplace(std::move(*text), outline_nothing);
  } else if (document.text().find(v3_consolidated_member) != std::string_view::npos) {
    holder = document;
  }
  if (!holder) return nullptr;
  const Bytes& text = holder->document();
  const std::string shown = group.show(consolidated_holder_name(format));
  const auto list = CopyList::find(text.text(), format, shown);
  if (!list) return nullptr;
  holder->parse(shown);
  SharedDocuments documents;
  for (const CopyList::Copy& copy : list->copies())
    documents[key_of_copy(group, format, copy)] = {text.owner(), as_bytes(copy.document)};
  return std::make_shared<const Consolidated>(std::move(documents), holder->large_values());
}

std::optional<Bytes> Consolidated::find(std::string_view key) const {
  const auto found = documents_.find(key);
  return found == documents_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> Consolidated::folders_in(std::string_view prefix) const {
  std::vector<std::string> names;
  for (auto next = documents_.lower_bound(prefix);
       next != documents_.end() && next->first.starts_with(prefix); ++next) {
    const std::size_t slash = next->first.find('/', prefix.size());
    if (slash == std::string::npos) continue;
    std::string name = next->first.substr(prefix.size(), slash - prefix.size());
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  return names;
}

std::size_t write_consolidated(const Location& group, Format format, bool durable) {
  const std::string_view name = consolidated_holder_name(format);
  std::size_t count = 0;
  edit_document(group, name, durable, [&](const std::optional<std::string>& holder) {
    Documents all;
    collect_tree(group, format, all);
    // A `.zmetadata` that is there may be damaged, and holds nothing else, so none of it is kept.
    const std::string emptied = CopyList::emptied(holder.value_or("{}"), format);
    CopyList list = CopyList::find(emptied, format, group.show(name)).value();
    add_all(list, group, all);
    count = list.copies().size();
    return std::optional(list.holder_text());
  });
  return count;
}

void edit_copies(const Location& group, Format format, bool durable,
                 FunctionRef<void(CopyList&)> remove, FunctionRef<void(Documents&)> collect) {
  const std::string_view name = consolidated_holder_name(format);
  edit_document(group, name, durable, [&](const std::optional<std::string>& holder) {
    auto list = holder ? CopyList::find(*holder, format, group.show(name)) : std::nullopt;
    if (!list) return std::optional<std::string>();
    remove(*list);
    Documents documents;
    collect(documents);
    add_all(*list, group, documents);
    return std::optional(list->holder_text());
  });
}

void refresh_copies(const Location& group, Format format, const std::set<std::string>& keys,
                    bool durable) {
  const auto remove = [&](CopyList& list) {
    list.remove_if([&](const CopyList::Copy& copy) {
      return keys.contains(key_of_copy(group, format, copy));
    });
  };
  edit_copies(group, format, durable, remove, [&](Documents& documents) {
    for (const std::string& key : keys)
      collect_document(group, key.substr(group.prefix.size()), format, documents);
  });
}

}  // namespace omnizarr
