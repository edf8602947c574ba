#include "zarr/hierarchy/hierarchy.hpp"

#include <boost/filesystem/operations.hpp>

#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/os/folder.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/metadata/copy_list.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/store/change_notice.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"
#include "zarr/store/remote_store.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

bool is_node(const Location& location) {
  return has_document(location, "zarr.json") || has_document(location, ".zarray") ||
         has_document(location, ".zgroup");
}

bool is_node_above(const Location& folder) {
  return has_document_above(folder, "zarr.json") || has_document_above(folder, ".zarray") ||
         has_document_above(folder, ".zgroup");
}

/// A document that is damaged counts as that of a group, so that changes below it go on.
bool is_array(const Location& location) {
  if (!has_document_above(location, "zarr.json")) return has_document_above(location, ".zarray");
  if (begins_as_v3_group(location)) return false;
  const std::string text = read_document(location, "zarr.json").value_or("");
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

/// The folder of a location in a directory store, with links resolved; otherwise nothing.
std::optional<std::string> resolved_folder(const Location& location) {
  const std::optional<std::string> folder = local_folder(location);
  if (!folder) return std::nullopt;
  boost::system::error_code error;
  const auto resolved = boost::filesystem::canonical(*folder, error);
  return error ? *folder : resolved.string();
}

[[noreturn]] void refuse_taken(const Location& location, std::string cause) {
  throw Error(Errc::already_exists, std::move(cause), location.shown);
}

void require_no_file(const Location& location) {
  const std::optional<std::string> folder = resolved_folder(location);
  if (!folder) return;
  boost::system::error_code ignored;
  const auto status = boost::filesystem::status(*folder, ignored);
  if (exists(status) && !is_directory(status)) refuse_taken(location, "a file is there");
}

/// Access to a bucket is often granted for one prefix, and what lies above it is another's affair.
bool is_out_of_reach(const Location& folder) {
  if (local_folder(folder)) return false;
  try {
    has_document(folder, "zarr.json");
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
                     folder, has_document_above(folder, "zarr.json") ? Format::v3 : Format::v2)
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

/// The metadata goes first, so that a node that is half erased cannot be opened.
void erase_keys(const Location& location, bool durable) {
  if (is_object_store(*location.store)) clear_objects(location);
  const ChangingFolder changing(location);
  const Change change(changing);
  for (const std::string_view name : {"zarr.json", ".zarray", ".zgroup"}) {
    location.store->erase(location.key(name), {.durable = durable});
  }
  location.store->erase_prefix(location.prefix);
}

}  // namespace

std::vector<Location> ancestors_in_hierarchy(const Location& node, Format format) {
  std::vector<Location> ancestors;
  std::size_t within = 0;  // How many of them are known to be in the hierarchy.
  for (auto next = reachable_parent(node); next; next = reachable_parent(*next)) {
    if (!next->root_length && !is_group(*next, format) &&
        (within != 0 || is_named_as_root(node) || !is_named_as_root(*next))) {
      // Only a plain name can be that of a member of a group that is further up.
      if (within != 0 || node.root_length || is_named_as_root(node) || is_node_above(*next)) break;
      ancestors.push_back(*next);
      continue;
    }
    ancestors.push_back(*next);
    within = ancestors.size();
  }
  ancestors.erase(ancestors.begin() + static_cast<std::ptrdiff_t>(within), ancestors.end());
  return ancestors;
}

bool begins_as_v3_group(const Location& location) {
  constexpr std::uint64_t first_length = 4096;
  // Attributes may come first, so a start that says nothing is tried again at a greater length.
  const auto scan = [&] {
    const std::shared_ptr<Blob> blob =
        location.store->open(location.key("zarr.json"), {FirstRead::Part::head, first_length});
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
    return has_document_above(location, "zarr.json") && reread_on_conflict(scan);
  } catch (const Error& error) {
    if (error.code() == Errc::io || error.code() == Errc::conflict ||
        error.code() == Errc::cancelled)
      throw at_key(error, location.show("zarr.json"));
    return false;  // It is a damaged entry of a zip file, for example.
  }
}

bool has_zarr_metadata(const Location& location) {
  for (const std::string_view name : {"zarr.json", ".zarray", ".zgroup"}) {
    const auto text = read_document(location, name);
    if (text && (text->empty() || name != "zarr.json" ||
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
    if (is_node(ancestor) && ancestor.root_length &&
        !has_document(ancestor, document_name(format, false))) {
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

void require_vacant(const Location& location, bool overwrite) {
  require_no_file(location);
  const Store& store = *location.store;
  if (has_zarr_metadata(location)) {
    if (!overwrite) refuse_taken(location, "an array or group is there; ask to overwrite it");
  } else if (is_object_store(store) && has_document(work_folder_of(location), record_name)) {
    if (overwrite) return;
    refuse_taken(location,
                 "an unfinished write is there; once it no longer runs, ask to overwrite it");
  } else if (store.traits().listable && has_entries(store, location.prefix)) {
    refuse_taken(location, "a folder is there that is not empty, and not a Zarr array or group");
  }
}

Format inherited_format(const Location& node) {
  for (const Location& ancestor : ancestors_in_hierarchy(node, Format::v2)) {
    if (has_document(ancestor, "zarr.json")) break;
    if (has_document(ancestor, ".zgroup")) return Format::v2;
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

NewNode::NewNode(Location destination, Format format, bool overwrite, bool durable)
    : destination_(std::move(destination)),
      workplace_(destination_),
      format_(format),
      durable_(durable),
      rollback_(destination_) {
  require_room(destination_, format);
  const std::optional<std::string> folder = resolved_folder(destination_);
  if (folder) {
    require_no_file(destination_);
    draft_.emplace(*folder);
    workplace_ = {directory_store(draft_->content_path()), "", destination_.shown, 0};
  }
  replaces_ = has_zarr_metadata(destination_);
  if (replaces_ && draft_) draft_->require_movable(destination_.shown);
  require_vacant(destination_, overwrite);
  if (is_object_store(*destination_.store)) {
    require_refreshable({destination_, format, Changed::node_and_below});
    objects_.emplace(
        destination_,
        replaces_ || (overwrite && has_document(work_folder_of(destination_), record_name)));
  } else if (replaces_ && !folder) {
    erase_keys(destination_, durable);
  }
}

const Location& NewNode::workplace() { return objects_ ? objects_->workplace() : workplace_; }

void NewNode::publish(bool is_array, const std::string& document, const std::string& attributes) {
  const ChangingFolder changing(destination_);
  const Change change(changing);
  if (objects_) objects_->put_in_place();
  if (!draft_) ensure_ancestors(destination_, format_, durable_);
  if (!attributes.empty())
    put_document(workplace_, v2_attributes_name, attributes, {.durable = durable_});
  if (!put_document(workplace_, document_name(format_, is_array), document,
                    {.if_absent = true, .durable = durable_})) {
    refuse_taken(destination_, "an array or group was put there meanwhile");
  }
  if (draft_) {
    ensure_ancestors(destination_, format_, durable_);
    draft_->publish(replaces_, durable_);
  }
  draft_.reset();
  rollback_.keep();
  if (objects_) objects_->finish();
  refresh_consolidated(destination_, format_, Changed::node_and_below, durable_);
}

void create_group_node(const Location& location, Format format, bool overwrite, bool durable) {
  if (is_node(location))
    return NewNode(location, format, overwrite, durable).publish(false, author_group(format));
  require_room(location, format);
  ensure_ancestors(location, format, durable);
  ensure_group(location, format, durable);
}

void erase_node(const Location& location, Format format, bool durable) {
  if (const auto folder = local_folder(location)) {
    const ChangingFolder changing(location);
    const Change change(changing);
    DraftFolder(*folder).withdraw();
    if (durable) sync_folder(parent_path(*folder));
  } else {
    require_refreshable({location, format, Changed::node_and_below});
    erase_keys(location, durable);
  }
  refresh_consolidated(location, format, Changed::node_and_below, durable);
}

}  // namespace omnizarr
