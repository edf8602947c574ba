// Keeping consolidated metadata up to date as nodes change.
#pragma once

#include <mutex>
#include <vector>

#include "zarr/store/location.hpp"

namespace omnizarr {

enum class Changed { node, node_and_below };

struct NodeChange {
  Location node;
  Format format;
  Changed changed;
};

/// Brings up to date every consolidated copy, at the node or above it, of what has changed there.
/// That includes the copies under other names that symbolic links give the node. If the location
/// has a batch that is open, the change is only added to that.
void refresh_consolidated(const NodeChange& change, bool durable);

/// Refreshes the copies after a change that has already been stored. An error says that the change
/// stays.
void refresh_consolidated(const Location& node, Format format, Changed changed, bool durable);

/// Call this before the node is changed. Throws Errc::io if refresh_consolidated is bound to fail,
/// since there is consolidated metadata and the service lacks the condition that an edit needs.
void require_refreshable(const NodeChange& change);

/// Changes whose copies are refreshed together, with one rewrite for each group that has any. Any
/// thread may call any member.
class ChangeBatch {
 public:
  /// Returns false, and adds nothing, once finish() has been called.
  bool add(NodeChange change, bool durable);
  void finish();
  bool is_open();

 private:
  std::mutex mutex_;
  std::vector<NodeChange> changes_;
  bool durable_ = false;
  bool is_finished_ = false;
};

}  // namespace omnizarr
