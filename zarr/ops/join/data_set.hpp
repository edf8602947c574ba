// A hierarchy as xarray and the CF conventions see it: variables with named dimensions, some of
// which are the coordinates of others.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "omnizarr/convert.hpp"
#include "zarr/ops/convert/labels.hpp"

namespace omnizarr {

/// The last segment of a path, and all that comes before it.
std::string name_in_group(const std::string& path);
std::string group_path_of(const std::string& path);

/// Whether ConvertOptions::include and ConvertOptions::exclude take the member or file at `path`.
bool is_wanted(const std::string& path, const ConvertOptions& options);

/// The value of an attribute that is a string, or else "".
std::string string_attribute(const ObjectText& attributes, std::string_view name);

struct Variable {
  TreeNode node;
  Labels labels;
  /// "" for an axis that has no name.
  std::vector<std::string> dimensions;

  bool has(const std::string& dimension) const;
  /// Whether it is named after one of its own dimensions.
  bool is_index() const { return has(name_in_group(node.path)); }
};

class DataSet {
 public:
  explicit DataSet(Tree tree);

  const Tree& tree() const { return tree_; }
  const std::string& shown() const { return tree_.front().node->location().shown; }
  const std::map<std::string, Variable>& variables() const { return variables_; }
  bool has_dimension(const std::string& dimension) const;

  /// The variable that `name` means to the array at `path`: one in the same group or in the nearest
  /// above, unless the name is itself a path. Null if there is none.
  const Variable* resolve(const std::string& path, std::string_view name) const;
  /// The variables that an attribute of `variable` names.
  std::vector<const Variable*> named_by(const Variable& variable, std::string_view attribute) const;
  /// The paths of the variables that xarray takes for coordinates.
  std::set<std::string> coordinates() const;
  /// The variable whose cell bounds `variable` holds, or null.
  const Variable* owner_of_bounds(const Variable& variable) const;

  /// Applies ConvertOptions::include and ConvertOptions::exclude.
  void filter(const ConvertOptions& options, std::vector<ConvertWarning>& warnings);

 private:
  std::vector<const Variable*> resolve_all(const std::string& path, std::string_view names) const;
  /// Those that the attribute `coordinates` of the variable's group names, and that fit it.
  std::vector<const Variable*> group_coordinates_of(const Variable& variable) const;
  void keep_only(const std::set<std::string>& arrays, const ConvertOptions& options);

  Tree tree_;
  std::map<std::string, Variable> variables_;
  /// The attribute `coordinates` of each group.
  std::map<std::string, std::string> group_coordinates_;
  /// The path of each variable of bounds, and that of its owner.
  std::map<std::string, std::string> bounds_owners_;
};

}  // namespace omnizarr
