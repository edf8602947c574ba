#include "zarr/ops/common/member_finder.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <utility>

#include "core/document_names.hpp"
#include "zarr/conventions/ome_members.hpp"
#include "zarr/foreign/file_formats.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/handles/members.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/store/entry_roles.hpp"

namespace omnizarr {
namespace {

bool is_failure_of_store(const Error& error) {
  return error.code() == Errc::io || error.code() == Errc::conflict ||
         error.code() == Errc::cancelled;
}

/// Whether the consolidated metadata has a group at `location`, or nodes below it.
bool copies_have_group(const Consolidated& copies, const Location& location) {
  if (copies.find(location.key(v2_group_name))) return true;
  if (!copies.folders_in(location.prefix).empty()) return true;
  const auto document = copies.find(location.key(v3_document_name));
  return document &&
         !is_v3_array(JsonCursor::parse(document->text(), location.show(v3_document_name)));
}

/// Returns the nearest consolidated metadata above `group` that has it, and where that is.
std::pair<std::shared_ptr<const Consolidated>, std::optional<Location>> copies_above(
    const Location& group, Format format) {
  const bool can_list = group.store->traits().listable;
  try {
    for (std::optional<Location> folder = group; !folder->name().ends_with(".zarr");) {
      folder = folder->parent();
      if (!folder || (can_list && !has_document_above(*folder, document_name(format, false))))
        break;
      const auto document =
          format == Format::v3 ? read_document(*folder, v3_document_name) : std::nullopt;
      auto copies = Consolidated::of_group(*folder, format, document.value_or("{}"));
      if (copies && copies_have_group(*copies, group)) return {std::move(copies), folder};
    }
  } catch (const Error& error) {
    // The folders above may belong to anybody, so what they hold or refuse is no fault of the data.
    if (is_failure_of_store(error) && !may_mean_absent(error) && !can_list) throw;
    if (error.code() == Errc::cancelled) throw;
  }
  return {};
}

/// Damaged attributes name no members. Whoever needs the attributes themselves reports them.
JsonCursor attributes_if_sound(const Node& node) {
  try {
    QuirkLog ignored(false, false);
    return JsonCursor::parse(node.attributes_text(ignored));
  } catch (const Error& error) {
    if (is_failure_of_store(error)) throw;
    return JsonCursor::parse("{}");
  }
}

std::optional<std::vector<std::string>> paths_in_attributes(const Node& group) {
  const auto attributes_at = [&](const std::string& path) -> std::optional<JsonCursor> {
    try {
      const NodePtr node = find_zarr_node(group.location().child(path), group.format(), false);
      return node ? std::optional(attributes_if_sound(*node)) : std::nullopt;
    } catch (const Error& error) {
      if (may_mean_absent(error)) return std::nullopt;
      if (is_failure_of_store(error)) throw;
      return JsonCursor::parse("{}");  // The node is there, and opening it will report the damage.
    }
  };
  return with_key(group.location().shown,
                  [&] { return ome_member_paths(attributes_if_sound(group), attributes_at); });
}

bool is_implicit_group(const Node& node) {
  if (node.is_array()) return false;
  QuirkLog quirks(false, false);
  node.check_group(quirks);
  return quirks.contains(QuirkId::implicit_group);
}

/// Tries the keys of a few chunks, spread over the whole grid.
bool has_some_chunk(const NodePtr& node, const Context& context) {
  constexpr std::int64_t most_tries = 32;
  const Array array = array_handle(node, {.context = context});
  const auto state = Access::of(array).state();
  const Dims counts = state->metadata.grid.chunk_counts(state->metadata.shape);
  const std::int64_t count = checked_product(counts).value_or(most_tries);
  const std::int64_t tries = std::min(count, most_tries);
  std::atomic<bool> is_found = false;
  const auto try_chunk = [&](std::size_t number) {
    if (is_found) return;
    const auto step = static_cast<std::int64_t>(number);
    const std::int64_t position = step + 1 == tries ? count - 1 : count / tries * step;
    if (state->chunks
            ->open(unravel(position, counts), {FirstRead::Part::head, 1}, Access::of(array).quirks)
            .blob)
      is_found = true;
  };
  for_each_member(*node->location().store, context, static_cast<std::size_t>(tries), try_chunk);
  return is_found;
}

/// Whether the store holds something of a node that has no metadata of its own.
bool has_remains(const NodePtr& node, const Context& context) {
  const Location& folder = node->location();
  bool is_found = false;
  if (folder.store->traits().listable) {
    folder.store->list(folder.prefix, [&](const StoreEntry& entry) {
      const EntryRole role = role_of(folder, entry);
      is_found = role == EntryRole::document ||
                 (node->is_array() ? role == EntryRole::chunk
                                   : role == EntryRole::sidecar && !entry.is_prefix);
      return !is_found;
    });
    return is_found;
  }
  try {
    return node->is_array() && has_some_chunk(node, context);
  } catch (const Error& error) {
    if (is_failure_of_store(error)) throw;
    return false;  // The copy describes an array that cannot be read.
  }
}

}  // namespace

bool is_listable(const Node& node) {
  return is_one_file(node.format()) || node.location().store->traits().listable;
}

bool may_mean_absent(const Error& error) {
  return error.detail() == ErrorDetail::access_denied || error.code() == Errc::corrupt_data;
}

void MemberFinder::take_copies(const Node& group) {
  const Location& location = group.location();
  if (copies_ && copies_have_group(*copies_, location)) return;
  copies_ = Consolidated::of_group(location, group.format(), group.document());
  if (!is_at_root_ || (copies_ && !copies_->folders_in(location.prefix).empty())) return;
  auto [copies, holder] = copies_above(location, group.format());
  if (!copies) return;
  copies_ = std::move(copies);
  holder_above_ = std::move(holder);
}

void MemberFinder::enter(const Node& group) {
  const Members source_above = source_;
  source_ = is_listable(group) ? Members::listed : Members::unknown;
  if (!is_zarr(group.format())) return;
  if (source_ == Members::listed) {
    try {
      return take_copies(group);
    } catch (const Error& error) {
      // The listing shows every member that has metadata of its own, so damaged copies do no harm.
      if (is_failure_of_store(error)) throw;
      return copies_.reset();
    }
  }
  take_copies(group);
  const bool is_named_above = !paths_.empty();
  const std::optional<std::vector<std::string>> own_paths = paths_in_attributes(group);
  if (own_paths) paths_.insert(paths_.end(), own_paths->begin(), own_paths->end());
  if (copies_) {
    source_ = Members::consolidated;
    if (!is_at_root_) return;
    caveat_ = fmt::format(
        "the store cannot list, so its members are those of {}, and any other member or file is "
        "not found",
        holder_above_ ? "the consolidated metadata of " + holder_above_->shown
                      : "its consolidated metadata");
  } else if (own_paths || is_named_above || !is_at_root_) {
    // Below the root, a group that no consolidated metadata has was named by attributes.
    source_ = Members::ome;
    if (paths_.empty() && group.location().name() != "OME") {
      caveat_ = "the store cannot list, and no metadata names any member of this group";
    } else if (source_above == Members::unknown) {
      caveat_ =
          "the store cannot list, so its members are those that its OME-Zarr attributes lead to, "
          "and any other member or file is not found";
    }
  }
}

MemberFinder MemberFinder::below(const std::string& name) const {
  MemberFinder finder;
  finder.is_at_root_ = false;
  finder.source_ = source_;
  finder.copies_ = copies_;
  const std::string start = name + "/";
  for (const std::string& path : paths_) {
    if (path.starts_with(start)) finder.paths_.push_back(path.substr(start.size()));
  }
  return finder;
}

std::vector<std::string> MemberFinder::names(const Location& folder) const {
  std::vector<std::string> found;
  if (copies_) found = copies_->folders_in(folder.prefix);
  found.reserve(found.size() + paths_.size());
  for (const std::string& path : paths_) found.push_back(path.substr(0, path.find('/')));
  std::erase_if(found, is_never_member);
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

bool MemberFinder::is_named_by_attributes(const std::string& name) const {
  return std::ranges::any_of(
      paths_, [&](const std::string& path) { return path.substr(0, path.find('/')) == name; });
}

NodePtr MemberFinder::open_copy(const Location& place, Format format) const {
  try {
    return copies_ ? find_copied_node(place, format, copies_) : nullptr;
  } catch (const Error&) {
    return nullptr;  // A damaged copy describes nothing.
  }
}

FoundMember MemberFinder::open(const Node& group, const std::string& name,
                               const Context& context) const {
  const NodePtr own = group.child(name);
  if (!is_zarr(group.format()) || (own && !(copies_ && is_implicit_group(*own)))) return {own};
  const Location place = group.location().child(name);
  const NodePtr copy = open_copy(place, group.format());
  if (copy && !(own && copy->is_array())) return {copy, true, !own && !has_remains(copy, context)};
  if (own || below(name).names(place).empty()) return {own};
  return {make_zarr_node(place, group.format(), false, author_group(group.format())), false, true};
}

}  // namespace omnizarr
