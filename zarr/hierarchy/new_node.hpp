// Creating, replacing and erasing a node. Every store does this through Store::stage().
#pragma once

#include <optional>

#include "zarr/store/location.hpp"

namespace omnizarr {

/// Returns the hidden folder within a node's own that holds unfinished work, in a store without
/// local folders.
Location work_folder_of(const Location& node);

/// Throws Errc::already_exists if the place is taken, unless by a node and `overwrite` is set.
void require_vacant(const Location& location, bool overwrite);

/// Finishes or clears what an interrupted writer has left at `location`.
void recover_node(const Location& location, bool take_over, bool durable);

/// A node that is being built. It does not appear, and the old node is not touched, before
/// publish(). The destructor discards a node that has not been published.
class NewNode {
 public:
  using Content = StagingOptions::Content;

  /// Throws what require_room() and require_vacant() throw. A caller whose own work is at the
  /// destination has checked the vacancy beforehand, and says in `replaces` what it found.
  NewNode(Location destination, Format format, bool overwrite, bool durable,
          Content content = Content::keys, std::optional<bool> replaces = std::nullopt);

  /// Where the node's chunks and members are to be put.
  const Location& workplace() const { return workplace_; }
  /// Makes the workplace a folder of the same store in which the caller has built the node.
  void adopt(Location built) { workplace_ = std::move(built); }
  /// Puts the metadata, and makes the node and the groups above it appear. `attributes` is the text
  /// of a v2 `.zattrs`, or "".
  void publish(bool is_array, const std::string& document, const std::string& attributes = {});

 private:
  const Location destination_;
  const Format format_;
  const bool durable_;
  /// An earlier run of the caller's may have put the document already.
  const bool may_resume_;
  std::unique_ptr<Staging> staging_;
  Location workplace_;
};

/// Creates a group. A folder without metadata becomes a group, whatever is in it.
void create_group_node(const Location& location, Format format, bool overwrite, bool durable);

/// Removes a node and everything below it.
void erase_node(const Location& location, Format format, bool durable);
/// Erases the keys below `location`, documents first, but keeps its work_folder_of().
void clear_node(const Location& location);

}  // namespace omnizarr
