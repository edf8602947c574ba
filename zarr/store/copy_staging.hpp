// Staging for a store that can neither rename nor lock, such as S3 or a program's own store. At
// every moment a reader finds the complete old node, no node, or the complete new node.
//
// Unfinished work lies in the hidden work folder, within the node's own folder. A writer claims the
// node by putting the key `writer` there, which names the writer and its staging folder.
//
// A new node is built in its final place, with its top document last. A replacement is built in the
// staging folder, also with its top document last. The swap then erases the old keys, documents
// first, and copies the new keys into place, documents last. The staged keys are erased only after
// the swap, so the next writer can repeat a swap that was interrupted.
#pragma once

#include <functional>
#include <set>

#include "core/scheduler.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

inline constexpr std::string_view work_folder_name = ".omnizarr-work";
/// The key in the work folder that describes an unfinished conversion; see Ledger.
inline constexpr std::string_view record_name = "record";

/// What a store can offer to speed up the swap. Each member may be left empty.
struct SwapSupport {
  /// Runs the requests for many keys in parallel.
  Scheduler scheduler{};
  /// Copies a value of `size` bytes without downloading it.
  std::function<void(const std::string& from, const std::string& to, std::uint64_t size)> copy{};
  /// Removes prefixes that the store keeps after their last key has gone.
  std::function<void(const std::set<std::string>& prefixes)> erase_empty_folders{};
};

/// The default body of Store::stage().
std::unique_ptr<Staging> stage_by_copying(Store& store, std::string_view prefix,
                                          const StagingOptions& options, SwapSupport support = {});

/// Whether a writer has claimed the node at `prefix`. That writer may have been killed since.
bool is_claimed(const Store& store, const std::string& prefix);

/// Throws the Errc::already_exists for work whose writer may still be running.
[[noreturn]] void refuse_unfinished_write(std::string shown);

}  // namespace omnizarr
