// Checking a whole hierarchy, and repairing what can be repaired without loss.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/options.hpp"
#include "zarr/ops/common/crew.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

enum class Severity {
  note,     ///< Legal, and often unavoidable.
  warning,  ///< Legal, but known to cause trouble.
  error,    ///< It cannot be read, or the spec forbids it.
};

std::string_view severity_name(Severity severity);

/// One place that a finding applies to.
struct Occurrence {
  std::string key;
  std::string pointer{};
  /// Within a shard, the inner chunk's index at each level of sharding.
  std::vector<Shape> inner_chunk{};
  std::string message{};

  auto operator<=>(const Occurrence&) const = default;
};

/// All occurrences of one fault. Those that keep data from being read are grouped by array; all
/// others over the whole hierarchy.
struct Finding {
  std::string id;
  Severity severity;
  bool readable;  ///< Whether omnizarr reads the data all the same.
  std::string spec;
  std::string remedy;
  bool fixable = false;  ///< Whether a repair is planned for at least one occurrence.
  std::uint64_t count = 0;
  std::vector<Occurrence> places{};  ///< The first few, by key.
};

/// What the metadata says of an array, even of one that cannot be read.
struct ArraySummary {
  std::string path;
  std::string description;  ///< Its format, shape, type, grid and codecs, on one line.
  bool opens = false;
  std::uint64_t chunks_checked = 0;
};

struct Repair {
  std::vector<std::string> ids;  ///< Of the findings that it settles.
  std::string key;
  std::string action;
  std::function<void()> apply;
  std::optional<std::string> failure{};  ///< Why it could not be made.
};

struct ValidationReport {
  std::vector<Finding> findings;  ///< The gravest first.
  std::vector<ArraySummary> arrays;
  std::uint64_t groups = 0;
  std::uint64_t chunks = 0;
  std::uint64_t chunk_bytes = 0;
  /// In the order in which they must be made.
  std::vector<Repair> repairs;
};

struct ValidateOptions {
  /// Neither list nor read chunks.
  bool metadata_only = false;
  /// The most occurrences that a finding lists. All are counted.
  std::size_t most_places = 20;
  /// For repairs.
  bool durable = false;
  Context context{};
  /// The processes that share the chunks, if not this one alone. Each checks all the metadata, and
  /// the leader's report has what the others found. Its repairs are then incomplete.
  Crew* crew = nullptr;
  /// Called from any thread with the stored bytes checked so far, and their total.
  std::function<void(std::uint64_t, std::uint64_t)> progress{};
};

/// Checks the node at a path or URL, or at a place in a store, and all below it. It changes
/// nothing. It throws only if there is no node there, or the store cannot be reached at all.
ValidationReport validate(const std::string& path, const ValidateOptions& options = {});
ValidationReport validate(const Location& location, const ValidateOptions& options = {});

/// Makes each repair, and records the failure of those that fail. Every key is replaced atomically,
/// and the data reads the same after each step.
void apply_repairs(std::vector<Repair>& repairs);

}  // namespace omnizarr
