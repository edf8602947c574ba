#include "zarr/ops/join/data_set.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "zarr/ops/join/glob.hpp"

namespace omnizarr {
namespace {

/// A pattern without a slash is for a name at any depth. What matches a group matches its members.
bool pattern_covers(std::string_view pattern, std::string path) {
  while (pattern.ends_with('/')) pattern.remove_suffix(1);
  const bool is_path = pattern.find('/') != std::string_view::npos;
  if (pattern.starts_with('/')) pattern.remove_prefix(1);
  for (; !path.empty(); path = group_path_of(path)) {
    if (matches_glob(pattern, is_path ? path : name_in_group(path))) return true;
  }
  return false;
}

bool any_pattern_covers(const std::vector<std::string>& patterns, const std::string& path) {
  return std::ranges::any_of(
      patterns, [&](const std::string& pattern) { return pattern_covers(pattern, path); });
}

/// Whether `matches` holds for the path of any file that was found in the group `node`.
bool has_file_matching(const TreeNode& node, FunctionRef<bool(const std::string&)> matches) {
  return std::ranges::any_of(node.files, [&](const StoreEntry& file) {
    return matches(node.path.empty() ? file.name : node.path + "/" + file.name);
  });
}

bool has_wanted_file(const TreeNode& node, const ConvertOptions& options) {
  return has_file_matching(node, [&](const std::string& path) { return is_wanted(path, options); });
}

bool is_excluded_by_name(const std::string& path, const ConvertOptions& options) {
  return std::ranges::any_of(options.exclude, [&](const std::string& pattern) {
    return pattern == path || pattern == "/" + path || pattern == name_in_group(path);
  });
}

}  // namespace

bool is_wanted(const std::string& path, const ConvertOptions& options) {
  return (options.include.empty() || any_pattern_covers(options.include, path)) &&
         !any_pattern_covers(options.exclude, path);
}

std::string name_in_group(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string group_path_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return path.substr(0, slash == std::string::npos ? 0 : slash);
}

std::string string_attribute(const ObjectText& attributes, std::string_view name) {
  const std::optional<std::string> text = attributes.get(name);
  return text && text->starts_with('"') ? JsonCursor::parse(*text).string() : "";
}

bool Variable::has(const std::string& dimension) const {
  return !dimension.empty() && std::ranges::count(dimensions, dimension) != 0;
}

DataSet::DataSet(Tree tree) : tree_(std::move(tree)) {
  for (const TreeNode& node : tree_) {
    if (node.group) {
      group_coordinates_[node.path] =
          string_attribute(ObjectText(node.attributes_text()), "coordinates");
      continue;
    }
    Variable variable{node, read_labels(node), std::vector<std::string>(node.array->rank())};
    const DimensionNames names = variable.labels.names.value_or(DimensionNames());
    for (std::size_t axis = 0; axis < names.size(); ++axis)
      variable.dimensions.at(axis) = names[axis].value_or("");
    variables_.emplace(node.path, std::move(variable));
  }
  for (const auto& [path, variable] : variables_) {
    for (const std::string_view attribute : {"bounds", "climatology"}) {
      for (const Variable* bounds : named_by(variable, attribute))
        bounds_owners_.emplace(bounds->node.path, path);
    }
  }
}

bool DataSet::has_dimension(const std::string& dimension) const {
  return std::ranges::any_of(variables_,
                             [&](const auto& entry) { return entry.second.has(dimension); });
}

const Variable* DataSet::resolve(const std::string& path, std::string_view name) const {
  if (name.empty()) return nullptr;
  const bool is_path = name.find('/') != std::string_view::npos;
  std::string group = name.starts_with('/') ? "" : group_path_of(path);
  if (name.starts_with('/')) name.remove_prefix(1);
  for (; name.starts_with("../"); name.remove_prefix(3)) group = group_path_of(group);
  for (;; group = group_path_of(group)) {
    const auto found = variables_.find((group.empty() ? "" : group + "/") + std::string(name));
    if (found != variables_.end()) return &found->second;
    if (is_path || group.empty()) return nullptr;
  }
}

std::vector<const Variable*> DataSet::resolve_all(const std::string& path,
                                                  std::string_view names) const {
  std::vector<const Variable*> found;
  for (std::string_view word : split(names, ' ')) {
    // The long form of `grid_mapping` puts a colon after a variable's name.
    if (word.ends_with(':')) word.remove_suffix(1);
    if (const Variable* variable = resolve(path, word)) found.push_back(variable);
  }
  return found;
}

std::vector<const Variable*> DataSet::named_by(const Variable& variable,
                                               std::string_view attribute) const {
  return resolve_all(variable.node.path, string_attribute(variable.labels.attributes, attribute));
}

std::vector<const Variable*> DataSet::group_coordinates_of(const Variable& variable) const {
  const auto names = group_coordinates_.find(group_path_of(variable.node.path));
  if (names == group_coordinates_.end()) return {};
  std::vector<const Variable*> found = resolve_all(variable.node.path, names->second);
  std::erase_if(found, [&](const Variable* coordinate) {
    return !std::ranges::all_of(coordinate->dimensions,
                                [&](const std::string& name) { return variable.has(name); });
  });
  return found;
}

std::set<std::string> DataSet::coordinates() const {
  std::set<std::string> paths;
  for (const auto& [path, variable] : variables_) {
    if (variable.is_index()) paths.insert(path);
    for (const Variable* other : named_by(variable, "coordinates")) paths.insert(other->node.path);
    for (const Variable* other : group_coordinates_of(variable)) paths.insert(other->node.path);
  }
  return paths;
}

const Variable* DataSet::owner_of_bounds(const Variable& variable) const {
  const auto owner = bounds_owners_.find(variable.node.path);
  const auto found =
      owner == bounds_owners_.end() ? variables_.end() : variables_.find(owner->second);
  return found == variables_.end() ? nullptr : &found->second;
}

void DataSet::filter(const ConvertOptions& options, std::vector<ConvertWarning>& warnings) {
  if (options.include.empty() && options.exclude.empty()) return;
  const auto matches_nothing = [&](const std::string& pattern) {
    const auto covers = [&](const std::string& path) { return pattern_covers(pattern, path); };
    return std::ranges::none_of(tree_, [&](const TreeNode& node) {
      return covers(node.path) || has_file_matching(node, covers);
    });
  };
  for (const std::string& pattern : options.include) {
    if (!matches_nothing(pattern)) continue;
    throw Error(Errc::invalid_argument,
                fmt::format("no member matches the pattern {} to include", quote_json(pattern)),
                shown());
  }
  for (const std::string& pattern : options.exclude) {
    if (matches_nothing(pattern))
      warnings.push_back(
          {"", "no member matches the pattern " + quote_json(pattern) + " to exclude"});
  }

  std::set<std::string> kept;
  std::vector<const Variable*> pending;
  const auto keep = [&](const Variable* variable) {
    if (variable == nullptr || !kept.insert(variable->node.path).second) return;
    pending.push_back(variable);
    if (any_pattern_covers(options.exclude, variable->node.path))
      warnings.push_back({variable->node.path, "kept it, as a coordinate of an array that stays"});
  };
  for (const auto& [path, variable] : variables_) {
    if (is_wanted(path, options)) keep(&variable);
  }
  const auto keeps_file = [&](const TreeNode& node) { return has_wanted_file(node, options); };
  if (kept.empty() && std::ranges::none_of(tree_, keeps_file))
    throw Error(Errc::invalid_argument, "the patterns leave no array", shown());
  while (!pending.empty()) {
    const Variable& variable = *pending.back();
    pending.pop_back();
    for (const std::string& name : variable.dimensions) keep(resolve(variable.node.path, name));
    for (const auto& needed :
         {named_by(variable, "coordinates"), named_by(variable, "grid_mapping"),
          group_coordinates_of(variable)}) {
      for (const Variable* other : needed) {
        if (!is_excluded_by_name(other->node.path, options)) keep(other);
      }
    }
    for (const auto* attribute : {"bounds", "climatology", "cell_measures", "formula_terms"}) {
      for (const Variable* other : named_by(variable, attribute)) {
        if (!any_pattern_covers(options.exclude, other->node.path)) keep(other);
      }
    }
  }
  keep_only(kept, options);
}

void DataSet::keep_only(const std::set<std::string>& arrays, const ConvertOptions& options) {
  std::set<std::string> kept{""};
  for (const TreeNode& node : tree_) {
    const bool stays = node.array ? arrays.contains(node.path)
                                  : is_wanted(node.path, options) || has_wanted_file(node, options);
    if (!stays) continue;
    for (std::string path = node.path; !path.empty(); path = group_path_of(path)) kept.insert(path);
  }
  std::erase_if(tree_, [&](const TreeNode& node) { return !kept.contains(node.path); });
  std::erase_if(variables_, [&](const auto& entry) { return !kept.contains(entry.first); });
}

}  // namespace omnizarr
