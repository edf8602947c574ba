#include "zarr/metadata/object_draft.hpp"

#include <random>

#include "core/error.hpp"
#include "zarr/cache/invalidation.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/hierarchy.hpp"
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

}  // namespace

Location work_folder_of(const Location& node) { return node.child(work_folder_name); }

void clear_objects(const Location& node) {
  if (!node.store->traits().listable) {
    throw Error(Errc::io, "what is there cannot be erased without the permission to list it",
                node.shown);
  }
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

void copy_objects(const Location& staged, const Location& node) {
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
  if (replaces_) workplace();
  if (stage_ == Stage::unused) return;
  stage_ = Stage::placed;
  if (!replaces_) return;
  clear_objects(destination_);
  copy_objects(workplace_, destination_);
}

void ObjectDraft::finish() {
  if (stage_ == Stage::unused) return;
  work_.store->erase(work_.key(record_name), {});
  if (replaces_) work_.store->erase_prefix(work_.prefix);
}

}  // namespace omnizarr
