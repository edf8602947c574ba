// The kinds of finding, and the grouping of their occurrences.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "core/error.hpp"
#include "core/quirks.hpp"
#include "omnizarr/validate.hpp"

namespace omnizarr {

/// The findings that are not quirks. A quirk is a finding under its own id.
enum class FindingId {
  invalid_metadata,
  unsupported,
  limit_exceeded,
  io_error,
  damaged_chunk,
  damaged_shard,
  damaged_zip,
  missing_metadata,
  unreachable_chunk,
  stale_consolidated,
  damaged_consolidated,
  reserved_name,
  out_of_grid,
  shard_overlap,
  leftover_temporary,
  ambiguous_node,
  mixed_formats,
  unchecked,
  wide_integer_fill,
  axis_order,
  short_hand_name,
  optional_extension,
  filter_chain,
  blosc_settings,
  zstd_stream,
  shard_layout,
  utf8_metadata,
  cf_dimension_length,
  cf_dimension_names,
  cf_fill_attribute,
  ome_metadata,
  ome_hierarchy,
  omitted_default,
  oversized_chunk,
  scalar_array,
  null_fill,
};

/// The part of the spec that a finding rests on.
enum class Topic { member, chunks, keys, sharding, hierarchy, names, consolidated, xarray, ome };

struct FindingKind {
  FindingId id;
  std::string_view name;
  Severity severity;
  bool readable;
  Topic topic;
  std::string_view remedy;
};

/// In the order of FindingId.
std::span<const FindingKind> finding_kinds();
std::string finding_name(FindingId id);

/// The node that a finding is about.
struct Subject {
  std::string path;
  Format format;
};

/// Any thread may call any member.
class Findings {
 public:
  explicit Findings(std::size_t most_places) : most_places_(most_places) {}

  /// `severity` replaces that of the finding's kind.
  void add(const Subject& subject, FindingId id, Occurrence place,
           std::optional<Severity> severity = {});
  /// Adds `error` as a finding, but rethrows Errc::cancelled. `damage` is the finding for
  /// Errc::corrupt_data. If `place` names only the subject, the error's key replaces it.
  void add(const Subject& subject, const Error& error, FindingId damage, Occurrence place);
  void add(const Subject& subject, const QuirkLog& quirks,
           const std::vector<Shape>& inner_chunk = {});
  void add(const Subject& subject, QuirkId id, std::string_view found, std::string_view key);

  /// Runs `action` on metadata, and adds an Error that it throws. Returns whether there was none.
  template <class Action>
  bool attempt(const Subject& subject, Action&& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      add(subject, error, FindingId::invalid_metadata, {subject.path});
      return false;
    }
  }

  /// The gravest first.
  std::vector<Finding> sorted() const;

  void clear();
  /// All of them, for add_packet() in another process.
  std::string packet() const;
  void add_packet(std::string_view packet);

 private:
  struct Group {
    Finding finding;
    std::set<Occurrence> places{};
  };

  void record(const Subject& subject, Finding finding, Occurrence place);
  void add_to_group(const std::string& name, Finding finding, std::vector<Occurrence> places);

  const std::size_t most_places_;
  mutable std::mutex mutex_;
  std::map<std::string, Group> groups_;
};

}  // namespace omnizarr
