#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "omnizarr/export.hpp"
#include "omnizarr/group.hpp"
#include "omnizarr/work_part.hpp"

namespace omnizarr {

/// Rules that a hierarchy may follow on top of the Zarr spec. Later releases may add more.
enum class Convention {
  cf,   ///< What xarray needs in order to open a group as a data set; the findings "cf-*".
  ome,  ///< OME-Zarr 0.4 and 0.5, which the topmost group must follow; the findings "ome-*".
};

struct ValidateOptions {
  /// Neither list nor read chunks.
  bool metadata_only = false;
  /// How many places to list for each finding, at least 1. Every place is counted.
  std::size_t max_listed = 20;
  /// Make the repairs that lose nothing, and then validate again. Each key is replaced atomically,
  /// and the data reads the same after every step.
  bool fix = false;
  /// With `fix`, plan the repairs but change nothing.
  bool dry_run = false;
  /// Sync each repaired file and its folder.
  bool durable = false;
  /// Check all the metadata, but only this part's share of the chunks. With `fix`, more than one
  /// part throws Errc::invalid_argument.
  std::optional<WorkPart> part{};
  /// Receives the stored bytes checked and their total. It is called from any thread, one call at a
  /// time, and starts from zero again after repairs.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  std::stop_token stop{};  ///< A stop request ends the call promptly with Errc::cancelled.
  /// If this is left as the default, a call that takes a handle uses the handle's Context.
  Context context{};
  /// Every node must follow these conventions, and their findings are errors. Any other convention
  /// is checked only where the data seems meant to follow it, and its findings are warnings.
  std::vector<Convention> require{};
};

/// A later enumerator is more severe.
enum class Severity {
  note,     ///< Legal, and often unavoidable.
  warning,  ///< Legal, but known to cause trouble.
  error,    ///< The data cannot be read, or the spec forbids it.
};

/// One place where a finding occurs.
struct Occurrence {
  std::string key{};      ///< The path or URL of a document, chunk or folder.
  std::string pointer{};  ///< The JSON pointer within a document, or "".
  /// Within a shard, the inner chunk's index at each level of sharding.
  std::vector<ChunkIndex> inner_chunk{};
  std::string message{};

  friend auto operator<=>(const Occurrence&, const Occurrence&) = default;
};

/// One kind of problem, with the places where it occurs. Problems that keep data from being read
/// are grouped by array, and all others over the whole hierarchy.
struct Finding {
  /// A stable identifier, such as "damaged-chunk" or the id of a Quirk. The manual lists them.
  std::string id{};
  Severity severity = Severity::error;
  bool readable = false;  ///< Whether omnizarr can read the data anyway.
  std::string spec{};     ///< A link to the part of the spec that applies.
  std::string remedy{};   ///< What the owner of the data can do about it.
  bool fixable = false;   ///< Whether ValidateOptions::fix repairs findings of this id here.
  std::uint64_t count = 0;
  std::vector<Occurrence> places{};  ///< The first few of the `count` places, sorted by key.
};

struct ValidatedArray {
  std::string path{};  ///< The path or URL, as it appears in messages.
  /// The format, shape, type, grid and codecs on one line, for people to read.
  std::string description{};
  bool opens = false;  ///< If the array does not open, none of its chunks was checked.
  std::uint64_t chunks_checked = 0;
};

struct Repair {
  enum class Status { planned, done, failed };

  std::vector<std::string> findings{};  ///< The ids of the findings that the repair removes.
  std::string key{};                    ///< The path or URL of the document or array to change.
  std::string action{};                 ///< What the repair does, for people to read.
  Status status = Status::planned;
  std::string failure{};  ///< The error's message, if the repair failed.
};

struct ValidationReport {
  /// Whether no finding is an error.
  bool valid = true;
  /// The most severe come first. After repairs, these are the findings that remain.
  std::vector<Finding> findings{};
  std::vector<ValidatedArray> arrays{};
  std::uint64_t groups = 0;
  std::uint64_t chunks_checked = 0;
  std::uint64_t bytes_checked = 0;
  /// The repairs that were made or attempted, or else those that ValidateOptions::fix would make.
  /// There are none in a store that cannot be written.
  std::vector<Repair> repairs{};
};

/// Checks the array or group at a path or URL and everything below it, and decodes every chunk. It
/// reads each node's own documents, not their consolidated copies. A fault in the data, even in the
/// root's metadata, is a finding and not an exception. The call throws if there is no node at the
/// path, or if the store cannot be reached at all.
OMNIZARR_EXPORT ValidationReport validate(const std::string& path,
                                          const ValidateOptions& options = {});
/// Checks the node at `path` within `store`. It leaves Store::flush() to the caller.
OMNIZARR_EXPORT ValidationReport validate(std::shared_ptr<Store> store, const std::string& path,
                                          const ValidateOptions& options = {});
/// Checks what the handle's store holds now, and leaves Store::flush() to the caller. Repairs need
/// a handle in Mode::read_write; otherwise the call throws Errc::read_only.
OMNIZARR_EXPORT ValidationReport validate(const ArrayOrGroup& node,
                                          const ValidateOptions& options = {});

}  // namespace omnizarr
