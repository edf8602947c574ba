// Finding and comparing the sidecars of a hierarchy: the files that belong to the data although
// Zarr does not describe them (see entry_roles.hpp).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "zarr/ops/common/crew.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

/// Fills in the `files` of a group in a store that can list. The folders `members` are skipped.
void list_group_files(TreeNode& group, const std::set<std::string>& members);

struct Sidecar {
  std::string path;  ///< Below the root of the tree.
  /// The file's key is `name` below `folder`, which belongs to the tree.
  const Location* folder = nullptr;
  std::string name{};
  std::uint64_t size = 0;
};

/// Returns the sidecars of every node, sorted by path. Where the store cannot list, they are those
/// that a convention puts in a known place.
std::vector<Sidecar> sidecars_of(const Tree& tree, const Context& context);

/// Returns the size of the file `name` below `folder`, or nothing if that guess is wrong.
std::optional<std::uint64_t> size_of_guessed_file(const Location& folder, const std::string& name);

/// Works through files a block at a time, within a memory budget.
class SidecarWork {
 public:
  /// `requests` is how many are worth keeping in flight.
  SidecarWork(const Context& context, std::uint64_t memory_bytes, unsigned requests,
              std::stop_token stop);

  std::uint64_t block_bytes() const { return block_bytes_; }

  /// Calls `visit`, on any thread, with the position of each file that this process claims.
  void for_each_claimed(Crew& crew, const std::vector<Sidecar>& files,
                        FunctionRef<void(std::size_t)> visit) const;
  /// Throws Errc::not_found if the file is no longer there.
  std::shared_ptr<const Blob> open(const Sidecar& file) const;
  /// Reads the block of `file` that starts at `offset`.
  Bytes read_block(const Sidecar& file, const Blob& value, std::uint64_t offset) const;
  /// Returns the offset of the first byte that the files do not share, or nothing if they are
  /// equal. It advances `progress` by the size of `a`.
  std::optional<std::uint64_t> first_difference(const Sidecar& a, const Sidecar& b,
                                                Progress& progress) const;

 private:
  const Scheduler scheduler_;
  const std::uint64_t memory_bytes_;
  const std::uint64_t block_bytes_;
  const unsigned requests_;
  const std::stop_token stop_;
};

}  // namespace omnizarr
