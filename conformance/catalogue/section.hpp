// Adding cases to the catalogue. An id is "<format>/<action>/<feature>/<name>", and never changes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "conformance/catalogue/clauses.hpp"
#include "conformance/catalogue/sample.hpp"

namespace omnizarr::conformance {

/// One request that changes an array.
struct Change {
  std::optional<Ranges> selection{};  ///< What is written; without one, all of it.
  std::optional<Element> constant{};  ///< Written in place of new values.
  std::optional<Dims> resize{};       ///< A new shape, in place of a write.
};
using Changes = std::vector<Change>;

/// A write of new values to a few elements. For bool they are false, since the usual ones may all
/// be true, like the fill value, and a driver that wrote nothing would pass.
inline Changes small_write(const Sample& sample, const Ranges& selection) {
  if (sample.type().kind() != DataType::Kind::boolean) return {{selection}};
  return {{selection, Element(1, '\0')}};
}

/// The boxes of an array that a check looks at. None stands for the whole array.
using Windows = std::vector<Ranges>;

/// The driver creates the array, whose holes mean nothing, makes the changes, and is checked.
Script creating(const Sample& sample, const Changes& changes = {{}}, const Windows& windows = {});
/// The same, for an array that is there already.
Script updating(const Sample& sample, const Changes& changes, const Windows& windows = {});
/// The driver reads part of a shard whose inner chunks follow `gap` unused bytes. `location` is
/// that of the index.
Script reading_far_shard(const std::string& location, std::uint64_t gap);

struct Stores;

struct CaseList {
  std::vector<Case> cases;
  /// The ids of the cases that read a sample without variations, by its signature.
  std::map<std::string, std::string> plain;
  /// The version of the catalogue that new sections belong to.
  int version = latest_catalogue_version;
};

/// Adds the cases of one feature under one clause, which gives their level and their link. Each
/// `summary` says what mistake the case catches.
class Section {
 public:
  Section(CaseList& list, std::string feature, std::string_view clause_key);

  /// The same feature, under another clause.
  Section under(std::string_view clause_key) const {
    return Section(list_, feature_, clause_key).since(version_);
  }
  /// The same section, for cases that a later version of the catalogue added to it.
  Section since(int version) const {
    Section later = *this;
    later.version_ = version;
    return later;
  }

  void reads(const std::string& name, const std::string& summary, const Sample& sample) const;
  /// The sample's variations are faults. Its twin is the sample without them.
  void refuses(const std::string& name, const std::string& summary, const Sample& sample) const;
  void creates(const std::string& name, const std::string& summary, const Sample& sample,
               const Changes& changes = {{}}) const;
  void updates(const std::string& name, const std::string& summary, const Sample& sample,
               const Changes& changes) const;
  /// A script about the nodes of a hierarchy. It is invalid if it has a `twin`. Returns the id.
  std::string node(const Stores& stores, const std::string& name, const std::string& summary,
                   Script script, const std::string& twin = {}) const;
  /// Any other script. It is invalid if it has a `twin`. Returns the id.
  std::string add(const std::string& format, const std::string& action, const std::string& name,
                  const std::string& summary, std::function<Script()> script,
                  const std::string& twin = {}) const;

 private:
  CaseList& list_;
  std::string feature_;
  const Clause& clause_;
  int version_ = list_.version;
};

// Each is in the file of its name. Those with invalid cases come last, to find their twins.
void add_type_cases(CaseList& list);
void add_fill_cases(CaseList& list);
void add_grid_cases(CaseList& list);
void add_metadata_cases(CaseList& list);
void add_codec_cases(CaseList& list);
void add_filter_cases(CaseList& list);
void add_sharding_cases(CaseList& list);
void add_pairwise_cases(CaseList& list);
void add_write_cases(CaseList& list);
void add_node_cases(CaseList& list);
void add_quirk_cases(CaseList& list);
void add_invalid_metadata_cases(CaseList& list);
void add_invalid_codec_cases(CaseList& list);
void add_damaged_chunk_cases(CaseList& list);
void add_preservation_cases(CaseList& list);
void add_large_cases(CaseList& list);
void add_hierarchy_cases(CaseList& list);
void add_name_cases(CaseList& list);
void add_absent_write_cases(CaseList& list);
void add_store_cases(CaseList& list);
void add_extension_cases(CaseList& list);
void add_tracker_cases(CaseList& list);
void add_pick_cases(CaseList& list);
void add_wrapping_codec_cases(CaseList& list);

}  // namespace omnizarr::conformance
