#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/os/status.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/handles/members.hpp"
#include "zarr/hierarchy/attributes.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/hierarchy/new_node.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/open_node.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

Group create_at(const Location& location, Format format, bool overwrite,
                const OpenOptions& options) {
  create_group_node(location, format, overwrite, options.durable);
  return group_handle(make_zarr_node(location, format, false, author_group(format)), options);
}

Group create_at(const Location& location, const GroupOptions& options) {
  return create_at(
      location, options.format.value_or(inherited_format(location)), options.overwrite,
      {.mode = Mode::read_write, .durable = options.durable, .context = options.context});
}

std::string member_path(const Node& group, const std::string& name) {
  return with_key(group.location().shown, [&] {
    std::string path = normalized_path(name);
    // The v2 spec takes a backslash for a slash. A member that has one in its name stays reachable.
    if (group.format() == Format::v2 && path.find('\\') != std::string::npos &&
        !group.child(path)) {
      std::replace(path.begin(), path.end(), '\\', '/');
      path = normalized_path(path);
    }
    if (path.empty()) fail(Errc::invalid_argument, "the name of a member cannot be empty");
    return path;
  });
}

NodePtr require_member(const Node& group, const std::string& name) {
  const std::string path = member_path(group, name);
  if (NodePtr node = group.child(path)) return node;
  throw Error(Errc::not_found, "there is no such array or group", group.location().show(path));
}

/// Returns std::nullopt if there is no such member. A member with damaged metadata counts as an
/// array, unless the readable part of its document says that it is a group.
std::optional<bool> is_array_member(const Node& group, const std::string& name) {
  try {
    const NodePtr member = group.child(name);
    return member ? std::optional(member->is_array()) : std::nullopt;
  } catch (const Error& error) {
    // Any other failure of the store may be transient, and says nothing about the member.
    const bool is_unreadable_file = local_folder(group.location()) && is_unreadable(error.key());
    if ((error.code() == Errc::io && !is_unreadable_file) || error.code() == Errc::conflict ||
        error.code() == Errc::cancelled) {
      throw;
    }
    return !begins_as_v3_group(group.location().child(name));
  }
}

}  // namespace

Location member_location(const Node& group, const std::string& name) {
  Location location = group.location();
  if (!location.root_length) location.root_length = location.prefix.size();
  return location.child(member_path(group, name));
}

Group open_group(const std::string& path, const OpenOptions& options) {
  return group_handle(open_node(path, options), options);
}

Group open_group(std::shared_ptr<Store> store, const std::string& path,
                 const OpenOptions& options) {
  return group_handle(open_node(locate(std::move(store), path), options), options);
}

Group create_group(const std::string& path, const GroupOptions& options) {
  return create_at(locate(path, Mode::read_write, options.context), options);
}

Group create_group(std::shared_ptr<Store> store, const std::string& path,
                   const GroupOptions& options) {
  return create_at(locate(std::move(store), path), options);
}

std::string Group::path() const { return impl_->node()->location().shown; }
Format Group::format() const { return impl_->node()->format(); }
std::vector<Quirk> Group::quirks() const { return impl_->quirks.entries(); }
Json Group::attributes() const { return parse_json(attributes_text()); }
std::string Group::attributes_text() const { return impl_->node()->attributes_text(impl_->quirks); }

void Group::update_attributes(const Json& changes, const std::vector<std::string>& removed) const {
  impl_->edit([&](const Node& node) {
    return omnizarr::update_attributes(node, impl_->options.durable, changes, removed);
  });
}

void Group::update_attributes_text(std::string_view changes,
                                   const std::vector<std::string>& removed) const {
  impl_->edit([&](const Node& node) {
    return omnizarr::update_attributes_text(node, impl_->options.durable, changes, removed);
  });
}

std::vector<Child> Group::children() const {
  const NodePtr node = impl_->node();
  std::vector<std::string> names = node->child_names(impl_->quirks);
  std::sort(names.begin(), names.end());
  const Context& context = impl_->options.context;
  std::vector<std::optional<bool>> are_arrays = peek_at_members(*node, context, names);
  std::vector<std::size_t> unknown;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!are_arrays[i].has_value()) unknown.push_back(i);
  }
  for_each_member(*node->location().store, context, unknown.size(), [&](std::size_t i) {
    are_arrays[unknown[i]] = is_array_member(*node, names[unknown[i]]);
  });
  std::vector<Child> children;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (const std::optional<bool> is_array = are_arrays[i])
      children.push_back({std::move(names[i]), *is_array});
  }
  return children;
}

bool Group::contains(const std::string& name) const {
  const NodePtr node = impl_->node();
  return is_array_member(*node, member_path(*node, name)).has_value();
}

ArrayOrGroup Group::open(const std::string& name) const {
  return array_or_group_handle(require_member(*impl_->node(), name), impl_->options);
}

Array Group::open_array(const std::string& name) const {
  return array_handle(require_member(*impl_->node(), name), impl_->options);
}

Group Group::open_group(const std::string& name) const {
  return group_handle(require_member(*impl_->node(), name), impl_->options);
}

Array Group::create_array(const std::string& name, const ArrayOptions& options) const {
  const NodePtr node = impl_->node();
  impl_->require_writable(*node);
  const Location location = member_location(*node, name);
  OpenOptions opening = impl_->options;
  opening.durable |= options.durable;
  const AuthoredArray array = with_key(location.shown, [&] {
    return author_array(options, node->format(), Access::of(opening.context).options);
  });
  return create_array_node(location, array, options.overwrite, opening);
}

Group Group::create_group(const std::string& name, const GroupOptions& options) const {
  const NodePtr node = impl_->node();
  impl_->require_writable(*node);
  OpenOptions opening = impl_->options;
  opening.durable |= options.durable;
  return create_at(member_location(*node, name), options.format.value_or(node->format()),
                   options.overwrite, opening);
}

void Group::erase(const std::string& name) const {
  const NodePtr node = impl_->node();
  impl_->require_writable(*node);
  if (!contains(name)) require_member(*node, name);
  erase_node(member_location(*node, name), node->format(), impl_->options.durable);
}

std::size_t Group::consolidate() const {
  const std::lock_guard lock(impl_->editing());
  impl_->require_writable(*impl_->node());
  const NodePtr node = find_again(*impl_->node());
  return omnizarr::consolidate(node->location(), node->format(), impl_->options.durable);
}

void Group::batch(const std::function<void(const Group&)>& edits) const {
  const NodePtr node = impl_->node();
  impl_->require_writable(*node);
  Location location = node->location();
  if (location.batch && location.batch->is_open()) return edits(*this);
  const auto changes = location.batch = std::make_shared<ChangeBatch>();
  const Group batched = group_handle(
      make_zarr_node(location, node->format(), false, node->document()), impl_->options);
  const NodePtr unedited = batched.impl_->node();
  const auto finish = [&] {
    // This handle must see the attributes that were set through the batch's handle.
    if (const NodePtr edited = batched.impl_->node(); edited != unedited) impl_->set_node(edited);
    changes->finish();
  };
  try {
    edits(batched);
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

}  // namespace omnizarr
