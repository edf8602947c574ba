// Finding the entries of a zip file that a damaged name in the directory hides.
//
// Reading an entry checks its local header, but nobody reads an entry whose name is damaged: its
// key seems absent, which for a chunk means the fill value. Reading every header would cost a seek
// or a request for each entry, so that is done only for a small file. In a large one, the audit
// reads the headers of the entries that could be the hidden one:
//
//   on opening the file       those whose names are no part of a hierarchy
//   when a key is absent      those whose names differ from it in one byte; if remote, in one bit
//   when a folder is listed   those that may be missing from the listing; see ZipSuspects
//
// For a sound file that holds a hierarchy and no sparse array, that is next to nothing.
#pragma once

#include "zarr/zip/zip_suspects.hpp"

namespace omnizarr {

/// An entry whose local header disagrees with the directory.
struct ZipFault {
  std::string key;  ///< As the directory has it.
  std::string cause;
};

/// Any thread may call any member, and none takes a lock.
class ZipAudit {
 public:
  /// `entries` are all of the directory's, by their keys or, if they have none, by their names.
  ZipAudit(NamedZipEntries entries, std::uint64_t file_size, bool is_remote);

  /// Throws Errc::corrupt_data if `key` may be that of a hidden entry. If the key was found, the
  /// hidden entry would be a later one that replaces it.
  void check_lookup(std::string_view key, bool was_found) const;
  /// Throws Errc::corrupt_data if an entry may be missing from `listed`, which is the listing of
  /// `prefix`.
  void check_listing(std::string_view prefix, const std::vector<StoreEntry>& listed) const;

  /// Checks every entry below `prefix`, in all of its header's fields.
  std::vector<ZipFault> faults(std::string_view prefix) const;

 private:
  /// An entry that the checks on opening found under a wrong name.
  struct Hidden {
    /// The entry's true key. It is unset if the header does not reveal it, so that it may be any
    /// key.
    std::optional<std::string> key;
    ZipFault fault;
  };

  void look_for_hidden(std::size_t position, bool is_stray);
  void require_listed_name(std::size_t position) const;
  /// The number of suspects of one kind that are checked.
  std::span<const std::size_t> affordable(const ZipPositions& suspects) const;

  NamedZipEntries entries_;  ///< Sorted by name.
  bool is_remote_;
  /// Whether `hidden_` is complete.
  mutable std::atomic<bool> is_checked_whole_;
  mutable std::atomic<std::size_t> absent_keys_ = 0;
  ZipSuspects suspects_;
  std::vector<Hidden> hidden_;
};

}  // namespace omnizarr
