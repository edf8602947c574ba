#include "zarr/hierarchy/object_draft.hpp"

#include <random>
#include <set>

#include "core/error.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/change_notice.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/remote_store.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view work_folder_name = ".omnizarr-work";

bool is_document_key(std::string_view key) {
  return is_document_name(key.substr(key.rfind('/') + 1));
}

ObjectStore& objects_of(const Location& location) {
  return dynamic_cast<ObjectStore&>(*location.store);
}

/// As prefixes relative to the node, and without its work folder.
std::set<std::string> folders_below(const Location& node) {
  std::set<std::string> folders;
  walk_keys(*node.store, node.prefix, [&](const std::string& key, std::uint64_t /*size*/) {
    if (key.starts_with(work_folder_name)) return true;
    for (std::size_t end = 0; (end = key.find('/', end)) != std::string::npos;)
      folders.insert(key.substr(0, ++end));
    return true;
  });
  return folders;
}

void require_listable(const Location& node) {
  if (node.store->traits().listable) return;
  throw Error(Errc::io, "what is there cannot be erased without the permission to list it",
              node.shown);
}

}  // namespace

Location work_folder_of(const Location& node) { return node.child(work_folder_name); }

void clear_objects(const Location& node) {
  require_listable(node);
  const ChangingFolder changing(node);
  const Change change(changing);
  ObjectStore& store = objects_of(node);
  for (const std::string_view name : {"zarr.json", ".zarray", ".zgroup", ".zmetadata"})
    store.erase(node.key(name), {});
  for (const bool documents_only : {true, false}) {
    store.erase_where(node.prefix, [&](std::string_view key) {
      return !key.starts_with(work_folder_name) && (!documents_only || is_document_key(key));
    });
  }
}

void require_replaceable(const Location& node) {
  require_listable(node);
  try {
    objects_of(node).rehearse_copy(work_folder_of(node).key(record_name), node.prefix);
  } catch (const Error& error) {
    throw Error(
        error.code(),
        "it is left as it was, since its replacement cannot be copied into place: " + error.cause(),
        node.shown);
  }
}

void replace_objects(const Location& staged, const Location& node) {
  std::set<std::string> obsolete;
  const std::set<std::string> needed = folders_below(staged);
  for (const std::string& folder : folders_below(node)) {
    if (!needed.contains(folder)) obsolete.insert(node.key(folder));
  }
  clear_objects(node);
  objects_of(node).erase_empty_folders(obsolete);
  for (const bool documents : {false, true}) {
    objects_of(node).copy_where(staged.prefix, node.prefix, [&](std::string_view key) {
      return is_document_key(key) == documents;
    });
  }
}

ObjectDraft::ObjectDraft(const Location& destination, bool replaces)
    : destination_(destination),
      work_(work_folder_of(destination)),
      replaces_(replaces),
      workplace_(destination) {
  if (!replaces) return;
  std::random_device random;
  workplace_ = work_.child(fmt::format("draft-{:x}{:x}", random(), random()));
  workplace_.shown = destination.shown;
  workplace_.root_length = workplace_.prefix.size();
}

ObjectDraft::~ObjectDraft() {
  if (stage_ != Stage::building) return;
  try {
    if (replaces_) {
      work_.store->erase_prefix(workplace_.prefix);
    } else if (!has_zarr_metadata(destination_)) {  // Another process may have overwritten it.
      clear_objects(destination_);
    }
    if (made_record_) work_.store->erase(work_.key(record_name), {});
  } catch (const std::exception&) {
    // The record stays, so the next write that overwrites clears the rest.
  }
}

const Location& ObjectDraft::workplace() {
  if (stage_ != Stage::unused) return workplace_;
  made_record_ = put_document(work_, record_name, "a write\n", {.if_absent = true});
  if (!made_record_ && !replaces_)
    throw Error(Errc::conflict, "another process is writing it", destination_.shown);
  stage_ = Stage::building;
  return workplace_;
}

void ObjectDraft::put_in_place() {
  if (replaces_) {
    workplace();
    require_replaceable(destination_);
  }
  if (stage_ == Stage::unused) return;
  stage_ = Stage::placed;
  if (replaces_) replace_objects(workplace_, destination_);
}

void ObjectDraft::finish() {
  if (stage_ == Stage::unused) return;
  work_.store->erase(work_.key(record_name), {});
  if (replaces_) work_.store->erase_prefix(work_.prefix);
}

}  // namespace omnizarr
