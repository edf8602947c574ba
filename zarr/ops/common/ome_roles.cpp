#include "zarr/ops/common/ome_roles.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "zarr/conventions/ome_group.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {
namespace {

/// Attributes that cannot be parsed are an error only for an operation that needs them.
OmeGroup ome_group_of(const Node& group) {
  if (!is_zarr(group.format())) return {};
  QuirkLog ignored(false, false);
  try {
    return read_ome_group(group.attributes_text(ignored), group.location().name(), group.format());
  } catch (const Error& error) {
    if (error.code() != Errc::invalid_metadata) throw;
    return {};
  }
}

OmeVersion version_in_context(const OmeIdentity& identity, const Tree& tree) {
  if (identity.evidence == OmeIdentity::Evidence::certain) return identity.version;
  const auto below = std::ranges::find_if(
      tree, [](const TreeNode& node) { return node.ome.version != OmeVersion::none; });
  if (below != tree.end()) return below->ome.version;
  return identity.evidence == OmeIdentity::Evidence::list ? OmeVersion::none : identity.version;
}

}  // namespace

void assign_ome_roles(Tree& tree) {
  TreeNode& top = tree.front();
  const OmeGroup ome = ome_group_of(*top.node);
  if (ome.identity.version == OmeVersion::none) return;
  top.ome.version = version_in_context(ome.identity, tree);

  std::map<std::string_view, TreeNode*> members;
  for (TreeNode& node : tree) {
    if (&node != &top)
      members[std::string_view(node.path).substr(top.path.empty() ? 0 : top.path.size() + 1)] =
          &node;
  }
  for (const std::string_view name : {"labels", "OME"}) {
    const auto found = members.find(name);
    if (found != members.end() && found->second->group &&
        found->second->ome.version == OmeVersion::none) {
      found->second->ome.version = top.ome.version;
    }
  }
  for (const OmeLink& label : ome.labels.value_or(std::vector<OmeLink>())) {
    const std::string prefix = label.path + "/";
    for (auto next = members.lower_bound(prefix);
         next != members.end() && next->first.starts_with(prefix); ++next) {
      next->second->ome.is_label_level |= !next->second->ome.axes.empty();
    }
  }
  if (!ome.images) return;
  for (const OmeMultiscale& image : *ome.images) {
    for (const OmeLevel& level : image.info.levels) {
      const auto found = members.find(level.path);
      if (found == members.end() || !found->second->array) continue;
      OmeRole& role = found->second->ome;
      if (!role.axes.empty()) continue;
      role.axes.resize(image.info.axes.size());
      std::ranges::transform(image.info.axes, role.axes.begin(), &OmeAxis::name);
      role.is_in_image_group = level.path.find('/') == std::string::npos;
      role.is_label_level = ome.is_label_image;
    }
  }
}

}  // namespace omnizarr
