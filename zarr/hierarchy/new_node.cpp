#include "zarr/hierarchy/new_node.hpp"

#include "core/error.hpp"
#include "core/os/status.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/change_notice.hpp"
#include "zarr/store/copy_staging.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

[[noreturn]] void refuse_taken(const Location& location, std::string cause) {
  throw Error(Errc::already_exists, std::move(cause), location.shown);
}

void require_no_file(const Location& location) {
  const std::optional<std::string> folder = local_folder(location);
  const std::optional<FileStatus> status = folder ? status_of(*folder) : std::nullopt;
  if (status && !status->is_folder()) refuse_taken(location, "a file is there");
}

/// Returns whether there is anything to overwrite.
bool check_vacancy(const Location& location, bool overwrite) {
  if (has_zarr_metadata(location)) {
    if (!overwrite) refuse_taken(location, "an array or group is there; ask to overwrite it");
    return true;
  }
  // A conversion to a local folder keeps its output hidden, so it is in nobody's way.
  if (!local_folder(location) && has_document(work_folder_of(location), record_name)) {
    if (!overwrite) refuse_unfinished_write(location.shown);
    return true;
  }
  if (location.store->traits().listable && has_entries(*location.store, location.prefix))
    refuse_taken(location, "a folder is there that is not empty, and not a Zarr array or group");
  return false;
}

/// Store::stage() may finish an interrupted swap, which the caches must learn of.
std::unique_ptr<Staging> stage_at(const Location& location, const StagingOptions& options) {
  const ChangingFolder changing(location);
  const Change change(changing);
  return location.store->stage(location.prefix, options);
}

void remove_keys(const Location& location, bool durable, bool keeps_work) {
  const ChangingFolder changing(location);
  const Change change(changing);
  const auto staging =
      location.store->stage(location.prefix, {NewNode::Content::none, true, durable});
  staging->publish(staging->begin(true));
  if (!keeps_work) location.store->erase_prefix(location.prefix);
}

}  // namespace

Location work_folder_of(const Location& node) { return node.child(work_folder_name); }

void require_vacant(const Location& location, bool overwrite) {
  require_no_file(location);
  check_vacancy(location, overwrite);
}

void recover_node(const Location& location, bool take_over, bool durable) {
  if (is_claimed(*location.store, location.prefix))
    stage_at(location, {.take_over = take_over, .durable = durable});
}

NewNode::NewNode(Location destination, Format format, bool overwrite, bool durable, Content content,
                 std::optional<bool> replaces)
    : destination_(std::move(destination)),
      format_(format),
      durable_(durable),
      may_resume_(replaces.has_value()) {
  require_room(destination_, format);
  require_no_file(destination_);
  staging_ = stage_at(destination_, {content, overwrite, durable});
  if (!replaces) replaces = check_vacancy(destination_, overwrite);
  require_refreshable({destination_, format, Changed::node_and_below});
  const std::string staged = staging_->begin(*replaces);
  workplace_ = staged == destination_.prefix
                   ? destination_
                   : staged_location(destination_.store, staged, destination_.shown);
}

void NewNode::publish(bool is_array, const std::string& document, const std::string& attributes) {
  const ChangingFolder changing(destination_);
  const Change change(changing);
  // The groups above appear just ahead of the node, which in its final place appears with its
  // document.
  const bool is_in_place = workplace_.prefix == destination_.prefix;
  if (is_in_place) ensure_ancestors(destination_, format_, durable_);
  if (!attributes.empty())
    put_document(workplace_, v2_attributes_name, attributes, {.durable = durable_});
  const std::string_view name = document_name(format_, is_array);
  if (!put_document(workplace_, name, document, {.if_absent = is_in_place, .durable = durable_}) &&
      !(may_resume_ && read_document(workplace_, name) == document)) {
    refuse_taken(destination_, "an array or group was put there meanwhile");
  }
  if (!is_in_place) ensure_ancestors(destination_, format_, durable_);
  staging_->publish(workplace_.prefix);
  staging_.reset();
  refresh_consolidated(destination_, format_, Changed::node_and_below, durable_);
}

void create_group_node(const Location& location, Format format, bool overwrite, bool durable) {
  recover_node(location, overwrite, durable);
  if (is_node(location)) {
    return NewNode(location, format, overwrite, durable, NewNode::Content::metadata)
        .publish(false, author_group(format));
  }
  require_room(location, format);
  ensure_ancestors(location, format, durable);
  ensure_group(location, format, durable);
}

void erase_node(const Location& location, Format format, bool durable) {
  require_refreshable({location, format, Changed::node_and_below});
  remove_keys(location, durable, false);
  refresh_consolidated(location, format, Changed::node_and_below, durable);
}

void clear_node(const Location& location) { remove_keys(location, false, true); }

}  // namespace omnizarr
