#include "zarr/metadata/consolidated.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/hierarchy.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/remote_store.hpp"

namespace omnizarr {
namespace {

using Documents = Consolidated::Documents;

constexpr std::string_view v3_member = "consolidated_metadata";
constexpr std::string_view v3_suffix = "/zarr.json";

std::string_view holder_name(Format format) {
  return format == Format::v2 ? v2_consolidated_name : "zarr.json";
}

/// The documents in `holder`, the text of the group's `.zmetadata` or `zarr.json`.
std::optional<Documents> unpack(const Location& group, Format format, std::string_view holder) {
  const bool is_v2 = format == Format::v2;
  if (!is_v2 && holder.find(v3_member) == std::string_view::npos) return std::nullopt;
  const JsonCursor root = JsonCursor::parse(holder, group.show(holder_name(format)));
  const JsonCursor object = is_v2 ? root : root[v3_member];
  if (!is_v2 && (!object.is_object() || !object["kind"].is("inline"))) return std::nullopt;
  if (is_v2) object["zarr_consolidated_format"].integer(1, 1);
  const JsonCursor entries = object["metadata"];
  if (!entries.is_object()) entries.expected("an object");

  const ObjectText outer(is_v2 ? holder : ObjectText(holder).get(v3_member).value_or("{}"));
  const ObjectText listed(outer.get("metadata").value_or("{}"));
  Documents documents;
  for (const auto& [name, text] : listed.members()) {
    const std::string path =
        entries[name].placing_errors([&name = name] { return normalized_path(name); });
    if (!path.empty()) documents[group.key(path).append(is_v2 ? "" : v3_suffix)] = text;
  }
  return documents;
}

/// `holder` with `documents` in place of those that it had. Shallow ones come first, as zarr-python
/// expects.
std::string pack(const Location& group, Format format, std::string_view holder,
                 const Documents& documents) {
  const bool is_v2 = format == Format::v2;
  std::vector<std::pair<std::ptrdiff_t, Documents::const_iterator>> by_depth;
  for (auto entry = documents.begin(); entry != documents.end(); ++entry) {
    by_depth.emplace_back(std::count(entry->first.begin(), entry->first.end(), '/'), entry);
  }
  std::stable_sort(by_depth.begin(), by_depth.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  ObjectText entries;
  for (const auto& [depth, entry] : by_depth) {
    std::string name = entry->first.substr(group.prefix.size());
    if (!is_v2 && !name.ends_with(v3_suffix)) continue;  // The group's own document.
    name.resize(name.size() - (is_v2 ? 0 : v3_suffix.size()));
    entries.add(std::move(name), escape_non_ascii(entry->second));
  }
  ObjectText document(holder);
  if (is_v2)
    return document.set("metadata", entries.text(1)).set("zarr_consolidated_format", "1").text() +
           "\n";
  const std::string member = ObjectText()
                                 .add("kind", R"("inline")")
                                 .add("must_understand", "false")
                                 .add("metadata", entries.text(2))
                                 .text(1);
  return document.set(v3_member, member).text() + "\n";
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
  if (!is_attributes) members.remove(v3_member);
  documents[folder.key(name)] = members.text(format == Format::v2 ? 2 : 3);
  return parsed;
}

/// Adds the documents of one node. Returns whether further nodes may lie below it.
bool collect_node(const Location& node, Format format, Documents& documents) {
  const auto add = [&](std::string_view name) {
    return collect_document(node, name, format, documents);
  };
  if (format == Format::v3) {
    const auto document = add("zarr.json");
    return !document || !is_v3_array(*document);
  }
  const bool is_array = add(".zarray").has_value();
  if (is_array || add(".zgroup")) add(v2_attributes_name);
  return !is_array;
}

void collect_tree(const Location& node, Format format, Documents& documents) {
  const std::size_t before = documents.size();
  if (!collect_node(node, format, documents)) return;
  const bool has_metadata = documents.size() != before;
  std::vector<std::string> folders;
  node.store->list(node.prefix, [&](const StoreEntry& entry) {
    if (entry.is_prefix && !is_temporary_name(entry.name)) folders.push_back(entry.name);
    return true;
  });
  for (const std::string& folder : folders) collect_tree(node.child(folder), format, documents);
  // Readers of consolidated metadata need an entry for every group on the way to a node.
  if (!has_metadata && documents.size() != before) {
    documents[node.key(document_name(format, false))] = ObjectText(author_group(format)).line();
  }
}

/// Does nothing if the group has no consolidated metadata. `edit` reads the store after the holder
/// has been read, so whoever puts last has seen every change.
void edit_copies(const Location& group, Format format, bool durable,
                 FunctionRef<void(Documents&)> edit) {
  edit_document(group, holder_name(format), durable, [&](const std::optional<std::string>& holder) {
    std::optional<Documents> documents = holder ? unpack(group, format, *holder) : std::nullopt;
    if (!holder || !documents) return std::optional<std::string>();
    edit(*documents);
    return std::optional(pack(group, format, *holder, *documents));
  });
}

void refresh_in(const Location& group, const Location& node, Format format, Changed changed,
                bool durable) {
  edit_copies(group, format, durable, [&](Documents& documents) {
    std::erase_if(documents, [&](const auto& entry) {
      return entry.first.starts_with(node.prefix) &&
             (changed == Changed::node_and_below ||
              entry.first.find('/', node.prefix.size()) == std::string::npos);
    });
    if (changed == Changed::node) {
      collect_node(node, format, documents);
    } else {
      collect_tree(node, format, documents);
    }
  });
}

/// Whether `folder` has consolidated metadata with anything of its `member` in it. The folder is
/// not known to be part of the hierarchy, so what cannot be read there is somebody else's.
bool has_copies_of(const Location& folder, const Location& member, Format format) {
  try {
    const auto holder = read_document(folder, holder_name(format));
    const auto documents = holder ? unpack(folder, format, *holder) : std::nullopt;
    if (!documents) return false;
    const auto first = documents->lower_bound(member.prefix);
    return first != documents->end() && first->first.starts_with(member.prefix);
  } catch (const Error& error) {
    // After a failure that may pass, the copies would be left stale without a word.
    if (error.code() == Errc::io && !is_forbidden(error) &&
        !error.cause().ends_with(std::generic_category().message(EACCES))) {
      throw;
    }
    return false;
  }
}

/// Copies may also lie beyond a missing parent group, or be of a node in the other format that has
/// just been replaced.
void refresh_ancestors(const Location& node, Format format, Changed changed, bool durable) {
  const Format other = format == Format::v2 ? Format::v3 : Format::v2;
  const std::size_t in_hierarchy = ancestors_in_hierarchy(node, format).size();
  Location member = node;
  for (std::size_t level = 0; const std::optional<Location> folder = member.parent(); ++level) {
    if (level < in_hierarchy || has_copies_of(*folder, member, format)) {
      refresh_in(*folder, node, format, changed, durable);
    }
    if (changed == Changed::node_and_below && has_copies_of(*folder, member, other)) {
      refresh_in(*folder, node, other, changed, durable);
    }
    member = *folder;
  }
}

/// Where the node really is, if its path leads through a symbolic link.
std::optional<Location> link_target(const Location& node) {
  const auto* directory = dynamic_cast<const DirectoryStore*>(node.store.get());
  if (directory == nullptr) return std::nullopt;
  const std::string folder = directory->folder_of(node.prefix);
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(folder.c_str(), nullptr),
                                                         std::free);
  if (!real || folder == real.get()) return std::nullopt;
  return locate(real.get(), Mode::read_write);
}

}  // namespace

std::shared_ptr<const Consolidated> Consolidated::of_group(const Location& group, Format format,
                                                           std::string_view document) {
  const auto holder =
      format == Format::v2 ? read_document(group, v2_consolidated_name) : std::string(document);
  auto documents = holder ? unpack(group, format, *holder) : std::nullopt;
  return documents ? std::make_shared<const Consolidated>(std::move(*documents)) : nullptr;
}

Consolidated Consolidated::collect(const Location& node, Format format) {
  Documents documents;
  collect_tree(node, format, documents);
  return Consolidated(std::move(documents));
}

std::optional<std::string> Consolidated::find(std::string_view key) const {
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

std::size_t consolidate(const Location& group, Format format, bool durable) {
  require_writable_format(format);
  ensure_group(group, format, durable);
  std::size_t count = 0;
  edit_document(group, holder_name(format), durable, [&](const std::optional<std::string>& holder) {
    const Consolidated all = Consolidated::collect(group, format);
    count = all.documents().size() - (format == Format::v2 ? 0 : 1);
    // A `.zmetadata` that is there may be damaged, and holds nothing else.
    return std::optional(
        pack(group, format, format == Format::v2 ? "{}" : holder.value_or("{}"), all.documents()));
  });
  return count;
}

void refresh_consolidated(const Location& node, Format format, Changed changed, bool durable) {
  if (format == Format::v2) refresh_in(node, node, format, changed, durable);
  refresh_ancestors(node, format, changed, durable);
  if (const auto target = link_target(node)) refresh_ancestors(*target, format, changed, durable);
}

void refresh_copies(const Location& group, Format format, const std::set<std::string>& keys,
                    bool durable) {
  edit_copies(group, format, durable, [&](Documents& documents) {
    for (const std::string& key : keys) {
      documents.erase(key);
      collect_document(group, key.substr(group.prefix.size()), format, documents);
    }
  });
}

}  // namespace omnizarr
