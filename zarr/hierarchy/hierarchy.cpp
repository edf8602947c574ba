#include "zarr/hierarchy/hierarchy.hpp"

#include <algorithm>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/copy_list.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/store/copy_staging.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

bool is_node_above(const Location& folder) {
  return std::ranges::any_of(
      node_document_names, [&](std::string_view name) { return has_document_above(folder, name); });
}

/// A damaged document counts as a group's, so that the nodes below it can still be changed.
bool is_array(const Location& location) {
  if (!has_document_above(location, v3_document_name))
    return has_document_above(location, v2_array_name);
  if (begins_as_v3_group(location)) return false;
  const std::string text = read_document(location, v3_document_name).value_or("");
  try {
    return is_v3_array(JsonCursor::parse(text));
  } catch (const Error&) {
    return false;
  }
}

bool is_group(const Location& location, Format format) {
  return has_document_above(location, document_name(format, false)) && !is_array(location);
}

bool is_chunk_name(std::string_view name) {
  return name == "c" || name.starts_with("c.") ||
         name.find_first_not_of("0123456789.") == std::string_view::npos;
}

bool is_named_as_root(const Location& location) {
  return location.name().ends_with(".zarr") || location.name().ends_with(".zr");
}

/// Access to a bucket is often granted for one prefix, and the folders above that prefix are then
/// not part of the hierarchy.
bool is_out_of_reach(const Location& folder) {
  if (local_folder(folder)) return false;
  try {
    has_document(folder, v3_document_name);
    return false;
  } catch (const Error& error) {
    if (error.detail() != ErrorDetail::access_denied) throw;
    return true;
  }
}

std::optional<Location> reachable_parent(const Location& location) {
  std::optional<Location> parent = location.parent();
  return parent && is_out_of_reach(*parent) ? std::nullopt : parent;
}

void require_valid_name(const Location& location, Format format) {
  const std::string name = location.name();
  const bool only_periods = !name.empty() && name.find_first_not_of('.') == std::string::npos;
  if (is_document_name(name) || is_temporary_name(name) ||
      (format == Format::v3 && (only_periods || name.starts_with("__")))) {
    throw Error(Errc::invalid_argument, "the name " + quote_json(name) + " is reserved",
                location.shown);
  }
}

/// A working folder may hold the document of an array as a mere file, such as a template for
/// `write --metadata`. It is taken for an array only if something else says that it is one.
bool is_array_in_use(const Location& folder, const Location& below) {
  if (!is_array(folder)) return false;
  const std::size_t start = folder.prefix.size();
  bool in_use = folder.root_length || is_named_as_root(folder) ||
                is_chunk_name(below.prefix.substr(start, below.prefix.find('/', start) - start)) ||
                !ancestors_in_hierarchy(
                     folder, has_document_above(folder, v3_document_name) ? Format::v3 : Format::v2)
                     .empty();
  if (in_use || !folder.store->traits().listable) return true;
  folder.store->list(folder.prefix, [&](const StoreEntry& entry) {
    return !(in_use = is_chunk_name(entry.name));
  });
  return in_use;
}

void require_outside_arrays(const Location& location) {
  std::optional<Location> above = reachable_parent(location);
  while (above && !is_node_above(*above)) above = reachable_parent(*above);
  if (above && is_array_in_use(*above, location)) {
    throw Error(Errc::invalid_argument,
                above->shown + " is an array, and so can hold no other node", location.shown);
  }
}

}  // namespace

std::vector<Location> ancestors_in_hierarchy(const Location& node, Format format) {
  const auto is_in_hierarchy = [&](const Location& folder) {
    return folder.root_length || is_group(folder, format);
  };
  std::vector<Location> ancestors;
  std::optional<Location> folder = reachable_parent(node);
  const auto climb = [&] {
    ancestors.push_back(*folder);
    folder = reachable_parent(*folder);
  };
  // Plain folders may lie between a node and the nearest group, unless the node is itself a root.
  if (!is_named_as_root(node)) {
    while (folder && !is_in_hierarchy(*folder) && !is_named_as_root(*folder)) {
      if (node.root_length || is_node_above(*folder)) return {};
      climb();
    }
    if (!folder) return {};
    climb();
  }
  while (folder && is_in_hierarchy(*folder)) climb();
  return ancestors;
}

bool is_node(const Location& location) {
  return std::ranges::any_of(node_document_names,
                             [&](std::string_view name) { return has_document(location, name); });
}

bool begins_as_v3_group(const Location& location) {
  constexpr std::uint64_t first_length = 4096;
  // Attributes may come first, so a start that says nothing is tried again at a greater length.
  const auto scan = [&] {
    const std::shared_ptr<Blob> blob = open_document(location, v3_document_name, first_length);
    const std::uint64_t size = blob ? std::min(blob->size(), max_document_bytes) : 0;
    for (std::uint64_t length = 0; length < size;) {
      length = std::min(size, std::max(first_length, 16 * length));
      const Bytes start = blob->read(0, length);
      MemberScanner scanner(start.text());
      if (!scanner.enter_object()) break;
      while (const auto name = scanner.next_name()) {
        if (name->substr(1, name->size() - 2) == v3_consolidated_member && scanner.enter_object())
          return true;
        const std::string_view value = scanner.skip_value();
        if (name == R"("node_type")" && !scanner.has_failed()) return value == R"("group")";
      }
    }
    return false;
  };
  try {
    return has_document_above(location, v3_document_name) && reread_on_conflict(scan);
  } catch (const Error& error) {
    if (error.code() == Errc::io || error.code() == Errc::conflict ||
        error.code() == Errc::cancelled)
      throw at_key(error, location.show(v3_document_name));
    return false;  // It is a damaged entry of a zip file, for example.
  }
}

bool has_zarr_metadata(const Location& location) {
  for (const std::string_view name : node_document_names) {
    const auto text = read_document(location, name);
    if (text && (text->empty() || name != v3_document_name ||
                 text->find("\"zarr_format\"") != std::string::npos))
      return true;
  }
  return false;
}

void require_room(const Location& location, Format format) {
  require_writable_format(format);
  if (!location.store->traits().writable) {
    throw Error(Errc::read_only, "the store cannot be written", location.shown);
  }
  require_outside_arrays(location);
  const std::vector<Location> ancestors = ancestors_in_hierarchy(location, format);
  if (!ancestors.empty()) require_valid_name(location, format);
  for (const Location& ancestor : ancestors) {
    if (&ancestor != &ancestors.back()) require_valid_name(ancestor, format);
    if (!is_node(ancestor)) {
      // A new group there would pass for the end of an interrupted swap.
      if (is_claimed(*ancestor.store, ancestor.prefix)) refuse_unfinished_write(ancestor.shown);
    } else if (ancestor.root_length && !has_document(ancestor, document_name(format, false))) {
      throw Error(Errc::invalid_argument, "its parent group is of the other Zarr format",
                  location.shown);
    }
  }
}

void ensure_ancestors(const Location& location, Format format, bool durable) {
  const std::vector<Location> ancestors = ancestors_in_hierarchy(location, format);
  for (auto ancestor = ancestors.rbegin(); ancestor != ancestors.rend(); ++ancestor) {
    ensure_group(*ancestor, format, durable);
  }
}

Format inherited_format(const Location& node) {
  for (const Location& ancestor : ancestors_in_hierarchy(node, Format::v2)) {
    if (has_document(ancestor, v3_document_name)) break;
    if (has_document(ancestor, v2_group_name)) return Format::v2;
  }
  return Format::v3;
}

void ensure_group(const Location& location, Format format, bool durable) {
  if (is_node(location)) return;
  require_refreshable({location, format, Changed::node});
  put_document(location, document_name(format, false), author_group(format),
               {.if_absent = true, .durable = durable});
  refresh_consolidated(location, format, Changed::node, durable);
}

std::size_t consolidate(const Location& group, Format format, bool durable) {
  require_writable_format(format);
  ensure_group(group, format, durable);
  return write_consolidated(group, format, durable);
}

}  // namespace omnizarr
