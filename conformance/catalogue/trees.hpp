// Hierarchies for cases, and the steps that work on their nodes. In JSON text, ' stands for ".
#pragma once

#include <map>
#include <string>
#include <vector>

#include "conformance/catalogue/sample.hpp"

namespace omnizarr::conformance {

using Steps = std::vector<Step>;

/// The stores of one format.
struct Stores {
  Sample array;

  /// One for v2 and one for v3.
  static std::vector<Stores> both() { return {{Sample::v2()}, {Sample::v3()}}; }

  std::string format() const { return array.format(); }
  std::string number() const { return array.is_v2() ? "2" : "3"; }
  std::string group_key() const { return array.is_v2() ? ".zgroup" : "zarr.json"; }

  Files group(const std::string& attributes = {}) const;
  /// An array of one chunk.
  Sample small() const { return array.grid({2}, {2}); }
  /// The same with other values, for a driver that opens the wrong node to find.
  Files decoy() const { return small().holding({bits("0000dec0")}).files(); }
  /// A group that holds `children`.
  Files tree(const std::map<std::string, Files>& children,
             const std::string& attributes = {}) const;
  /// `files` are a group, which gets consolidated metadata as zarr-python writes it.
  Files consolidated(Files files) const;
  /// The step that creates a group.
  Step create_group() const;
  /// The step that checks for a group.
  Step check_group() const;
};

/// `files`, moved into the folder `node`.
Files below(const std::string& node, const Files& files);

/// A request whose reply must have `answer` as its `member`.
Step asking(const char* op, const char* member, const std::string& answer,
            const std::string& node = {});
/// A request or a check with one member.
Step telling(std::string_view op, const char* member, const std::string& value,
             const std::string& node = {});
/// Lists a group, whose children are the arrays and the groups of these names.
Step listing(const Texts& arrays, const Texts& groups = {});
/// Describes the array. `shards` is JSON text.
Step describing(const Sample& sample, const Dims& chunks, const std::string& shards = "null");
/// The step `check_files`.
Step holding_files(Files files, const Texts& new_prefixes = {}, const Texts& gone_prefixes = {});
/// `step`, which must be refused.
Step failing(Step step);

/// `steps`, with the folder `node` as their path.
Steps at(const std::string& node, Steps steps);
/// `steps`, for the node that the root group has at the logical path `child`. Checks look in the
/// folder `stored_at`, which by default is `child`.
Steps through_group(const std::string& child, Steps steps, const std::string& stored_at = {});
/// `steps`, with one more member in each.
Steps with_member(const char* name, const std::string& value, Steps steps);
Steps operator+(Steps first, const Steps& second);

}  // namespace omnizarr::conformance
