// What the stages of a validation share. In order: the walk checks metadata and lists chunks, the
// chunks of all arrays are decoded as one parallel loop, and consolidated copies are compared.
#pragma once

#include <deque>

#include "core/json_cursor.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/ops/common/crew.hpp"
#include "zarr/ops/validate/cf.hpp"
#include "zarr/ops/validate/findings.hpp"
#include "zarr/ops/validate/ome.hpp"

namespace omnizarr {

/// An array that opens, with the chunks to be decoded.
struct SurveyedArray {
  Subject subject;
  Array handle;
  std::shared_ptr<const ArrayState> state;
  std::size_t summary;  ///< Its position in ValidationReport::arrays.
  /// Whether `chunks` are keys below the array's folder. Otherwise they are indices, as a default
  /// KeyEncoding spells them, for the array's chunk source.
  bool has_keys = false;
  std::vector<std::string> chunks{};
  /// Those of `chunks` that have the other separator than the metadata states.
  std::vector<std::string> misnamed{};
  /// Whether any chunk's key has the stated separator.
  bool has_declared_keys = false;

  Dims index_of(const std::string& chunk) const;
};

struct PlannedRepair {
  Repair repair;
  std::function<void()> apply;
};

struct Survey {
  explicit Survey(const ValidateOptions& given) : options(given), findings(given.max_listed) {}

  const ValidateOptions& options;
  Findings findings;
  ValidationReport report{};
  std::deque<SurveyedArray> arrays{};
  /// The repairs, in the order in which they must be made.
  std::vector<PlannedRepair> repairs{};
  /// The total size of the chunks that were listed.
  std::uint64_t listed_bytes = 0;
  /// The text of every v2 and v3 document met, by its key in the store.
  std::map<std::string, std::string, std::less<>> documents{};
  /// The keys of the documents that planned repairs change.
  std::set<std::string> repaired_documents{};
  CfSurvey cf{};
  OmeSurvey ome{};
};

/// Checks the metadata of a node of any dialect, and lists an array's chunks.
void survey_node(Survey& survey, const NodePtr& node);
/// Reports a key below the subject that belongs to nothing, for the reason `why`.
void report_stray_key(Findings& findings, const Subject& subject, const std::string& key,
                      std::string_view why);

void list_chunks(Survey& survey, SurveyedArray& array);
/// Decodes the chunks that this process claims. The leader's survey gets the findings of all.
void check_chunks(Survey& survey, Crew& crew);

/// Finds legal forms that other implementations misread. `array` is null for a group.
void check_portability(Findings& findings, const Node& node, const ArrayMetadata* array);
void check_ascii(Findings& findings, const Subject& subject, std::string_view text,
                 const std::string& key);

/// Compares the consolidated metadata of `group`, if any, with the documents met below `scope`.
void check_consolidated(Survey& survey, const Location& group, Format format,
                        const Location& scope);

// Each of these functions plans a repair, if there is one that loses nothing.
void plan_document_repair(Survey& survey, const Node& node, std::string_view name,
                          const std::string& text);
void plan_group_creation(Survey& survey, const Location& folder, Format format);
void plan_separator_repair(Survey& survey, const SurveyedArray& array);
/// `chunks` have the quirks `ids` in their bytes, and no damage.
void plan_chunk_repair(Survey& survey, const SurveyedArray& array, std::vector<std::string> chunks,
                       const std::set<std::string>& ids);

}  // namespace omnizarr
