// The journal of an unfinished append: a key in the root of the destination.
//
// An append first stores its chunks beyond the arrays' shapes, where no reader looks. It then
// commits, by changing the shape of one array after another. Readers of consolidated metadata see
// them all change at once, so a data set that has none is given some while it commits. The journal
// says which append the chunks belong to, and lets the next run complete a commit that was cut off.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "omnizarr/convert.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr {

/// How one array grows.
struct Growth {
  std::string path;
  std::size_t axis = 0;
  std::int64_t before = 0;
  std::int64_t after = 0;
};

struct AppendRecord {
  /// A digest of the sources, the options and the destination's metadata.
  std::string fingerprint{};
  /// 0 for an append that is not in parts.
  std::uint32_t parts = 0;
  std::vector<Growth> growths{};
  bool is_committing = false;
  /// The consolidated metadata is there only for the commit.
  bool is_consolidated_for_commit = false;
};

/// The caller of a member that changes the journal or a shape holds the lease of the root.
class AppendJournal {
 public:
  AppendJournal(const Node& root, bool durable)
      : root_(root.location()),
        format_(root.format()),
        is_group_(!root.is_array()),
        durable_(durable) {}

  std::optional<AppendRecord> read() const;
  void write(const AppendRecord& record) const;
  void erase(const AppendRecord& record) const;

  /// Each part that is done leaves a mark, which says whether it has been verified. A part needs no
  /// lease to change its own.
  void mark(const AppendRecord& record, std::uint32_t part, bool is_verified) const;
  void unmark(std::uint32_t part) const;
  std::optional<bool> read_mark(const AppendRecord& record, std::uint32_t part) const;

  /// Changes the shapes, and erases the journal. After a failure it tries to change them back.
  void commit(AppendRecord record) const;
  /// Completes a commit that was cut off. Returns whether there was one.
  bool recover() const;

 private:
  bool is_consolidated() const;
  void set_lengths(const AppendRecord& record, bool grows) const;
  void set_length(const Growth& growth, std::int64_t length) const;
  void remove_consolidated() const;

  const Location root_;
  const Format format_;
  const bool is_group_;
  const bool durable_;
};

}  // namespace omnizarr
