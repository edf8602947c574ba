// The state behind the public handles, for the library's own operations and tools.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "core/context.hpp"
#include "core/os/per_process.hpp"
#include "core/published.hpp"
#include "core/selection.hpp"
#include "omnizarr/group.hpp"
#include "zarr/engine/job.hpp"
#include "zarr/engine/keyed_chunks.hpp"
#include "zarr/engine/writer.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/node.hpp"

namespace omnizarr {

class CachedArray;
class ReadTracker;

/// An array as of one version of its metadata. Immutable.
struct ArrayState {
  NodePtr node;
  ArrayMetadata metadata;
  std::shared_ptr<const ChunkSource> chunks;
  /// The same object as `chunks`, if the chunks are keys of a store; otherwise null.
  const KeyedChunks* keyed;
  std::shared_ptr<const CachedArray> cached{};  ///< Null if the cache is off.
};

/// What a handle was opened with.
struct HandleBase {
  HandleBase(const Node& node, OpenOptions open_options);

  /// Throws Errc::read_only unless this handle may change `node`.
  void require_writable(const Node& node) const;

  const OpenOptions options;
  QuirkLog quirks;
  /// Held while the metadata is being changed. A forked child has one of its own.
  std::mutex& editing() const { return editing_.get(); }

 private:
  const PerProcess<std::mutex> editing_{[] { return std::make_shared<std::mutex>(); }};
};

enum class ArrayOrigin {
  opened,
  /// The handle made the array, so all its chunks have the declared separator.
  created,
  /// The array is being built in a staging area. Nobody else can change it, and it has no document
  /// yet.
  staged,
};

struct Array::Impl : HandleBase {
  Impl(const NodePtr& node, OpenOptions open_options, ArrayOrigin origin);

  /// The array as the handle knows it.
  std::shared_ptr<const ArrayState> state() const;
  std::shared_ptr<const ArrayState> writable_state() const;
  /// The array as the store has it now. This takes one request if the document has not changed,
  /// and does not update state(). Throws Errc::not_found if the array has been erased.
  std::shared_ptr<const ArrayState> stored_state();
  /// The state of another version of the array's node.
  std::shared_ptr<const ArrayState> state_of(const NodePtr& node);
  void set_state(std::shared_ptr<const ArrayState> state);
  void set_node(const NodePtr& node) { set_state(state_of(node)); }
  /// Stops assuming that the array is the one that this handle created.
  void forget_creation() { origin_ = ArrayOrigin::opened; }

  Job job(const ArrayState& state, std::stop_token stop = {});
  /// A caller that changes the shape passes the array's `lease`.
  WriteJob write_job(const ArrayState& state, const WriteOptions& write, Lease* lease = nullptr);

  const std::shared_ptr<ReadTracker> tracker;

 private:
  struct Sighting {
    std::shared_ptr<const ArrayState> state;
    /// The version of the document in the store, or "" if it is not known.
    std::string version{};
  };

  std::atomic<ArrayOrigin> origin_;
  Published<ArrayState> state_;
  mutable std::mutex mutex_;
  /// The state that the store had when it was last checked. Guarded by the mutex.
  Sighting last_seen_;
};

/// A handle whose only state is its node.
struct NodeHandle : HandleBase {
  NodeHandle(NodePtr node, OpenOptions open_options);

  NodePtr node() const;
  void set_node(NodePtr node);
  /// Calls `change` with the node as the store has it now, since another writer may have converted
  /// or replaced it. The handle keeps the node that `change` returns.
  void edit(FunctionRef<NodePtr(const Node&)> change);

 private:
  mutable std::mutex mutex_;
  NodePtr node_;
};

struct Group::Impl : NodeHandle {
  using NodeHandle::NodeHandle;
};

struct ArrayOrGroup::Impl : NodeHandle {
  using NodeHandle::NodeHandle;
};

/// These two throw Errc::invalid_argument if the node is of the other kind.
Array array_handle(const NodePtr& node, const OpenOptions& options,
                   ArrayOrigin origin = ArrayOrigin::opened);
Group group_handle(const NodePtr& node, const OpenOptions& options);
ArrayOrGroup array_or_group_handle(const NodePtr& node, const OpenOptions& options);

/// Returns the node that is now where `known` was, read from its own metadata and not from a
/// consolidated copy. Throws Errc::not_found if there is none of the same kind.
NodePtr find_again(const Node& known);
/// Whether each chunk has the same key, place and encoding in both states. Their shapes may differ.
bool is_same_layout(const ArrayState& one, const ArrayState& other);
/// Calls `write` with the array as the store has it now. Throws Errc::conflict if that has another
/// layout than `known`.
void write_checked(Access::ArrayImpl& handle, const ArrayState& known,
                   FunctionRef<void(const ArrayState&)> write);
/// Throws Errc::conflict, for a write that the `stored` shape does not allow.
[[noreturn]] void refuse_reshaped(const Dims& known, const Dims& stored);

/// Reloads a writable array's state from the store, and updates the handle. The caller must hold
/// the handle's editing() mutex.
std::shared_ptr<const ArrayState> reloaded(Access::ArrayImpl& handle);

/// Returns the location for a new member of `group`. Every folder between the two is part of the
/// hierarchy.
Location member_location(const Node& group, const std::string& name);

/// Creates an array with no chunks, and returns a writable handle to it.
Array create_array_node(const Location& location, const AuthoredArray& array, bool overwrite,
                        const OpenOptions& options);

}  // namespace omnizarr
