// The state behind the public handles, for the library's own operations and tools.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "core/context.hpp"
#include "core/os/per_process.hpp"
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
  /// The same object, if the chunks are keys of a store; otherwise null.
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
  /// The array is being built out of sight. Nobody else can change it, and it has no document yet.
  staged,
};

struct Array::Impl : HandleBase {
  Impl(const NodePtr& node, OpenOptions open_options, ArrayOrigin origin);

  /// The array as the handle knows it.
  std::shared_ptr<const ArrayState> state() const;
  std::shared_ptr<const ArrayState> writable_state() const;
  /// The array as the store has it now, which takes one request if its document has not changed.
  /// It leaves state() as it is. Throws Errc::not_found if the array has been erased.
  std::shared_ptr<const ArrayState> stored_state();
  /// The state of another version of the array's node.
  std::shared_ptr<const ArrayState> state_of(const NodePtr& node);
  void set_state(std::shared_ptr<const ArrayState> state);
  void set_node(const NodePtr& node) { set_state(state_of(node)); }
  /// Stops assuming that the array is the one that this handle created.
  void forget_creation() { origin_ = ArrayOrigin::opened; }

  Job job(const ArrayState& state, std::stop_token stop = {});
  /// `lease` is null unless the caller changes the shape, and holds the array's lease for that.
  WriteJob write_job(const ArrayState& state, const WriteOptions& write, Lease* lease = nullptr);

  const std::shared_ptr<ReadTracker> tracker;

 private:
  struct Sighting {
    std::shared_ptr<const ArrayState> state;
    /// That of the document in the store, or "".
    std::string version{};
  };

  std::atomic<ArrayOrigin> origin_;
  mutable std::mutex mutex_;
  std::shared_ptr<const ArrayState> state_;
  /// What the store is expected to have.
  Sighting last_seen_;
};

struct Group::Impl : HandleBase {
  Impl(NodePtr node, OpenOptions open_options);

  NodePtr node() const;
  void set_node(NodePtr node);

 private:
  mutable std::mutex mutex_;
  NodePtr node_;
};

/// These throw Errc::invalid_argument if the node is of the other kind.
Array array_handle(const NodePtr& node, const OpenOptions& options,
                   ArrayOrigin origin = ArrayOrigin::opened);
Group group_handle(const NodePtr& node, const OpenOptions& options);

/// The shape of what `selection` selects of `shape`, checked to hold `count` elements.
Shape shape_holding(const Selection& selection, const Dims& shape, std::size_t count);

/// Stores `values` in an array in `state`, whose chunks were written when it had `stored_shape`.
void write_selection(const ArrayState& state, const Dims& stored_shape,
                     const ResolvedSelection& selection, const ConstArrayView& values, Cast cast,
                     const WriteJob& job);

/// Whether each chunk has the same key, place and encoding in both. Their shapes may differ.
bool is_same_layout(const ArrayState& one, const ArrayState& other);
/// Calls `write` with the array as the store has it now. Throws Errc::conflict if that has another
/// layout than `known`.
void write_checked(Access::ArrayImpl& handle, const ArrayState& known,
                   FunctionRef<void(const ArrayState&)> write);
/// Throws Errc::conflict, for a write that the `stored` shape does not allow.
[[noreturn]] void refuse_reshaped(const Dims& known, const Dims& stored);

/// The state of a writable array as the store has it now, which the handle takes too. This and the
/// next three need the handle's editing().
std::shared_ptr<const ArrayState> reloaded(Access::ArrayImpl& handle);
/// Waits for the right to change the array's shape. Reload the array afterwards.
std::unique_ptr<Lease> take_lease(Access::ArrayImpl& handle, LeaseOptions options);
/// What `state` would be with another shape.
std::shared_ptr<const ArrayState> reshaped(Access::ArrayImpl& handle, const ArrayState& state,
                                           const Dims& shape);
/// Makes appended values visible, by changing the shape of the array in `state` from `before` to
/// `after`. If that fails at any step, it changes the shape back.
void commit_append(Access::ArrayImpl& handle, const ArrayState& state, const Dims& before,
                   const Dims& after, Lease& lease);

struct Appending {
  Dims shape;           ///< Of the array afterwards.
  Selection selection;  ///< Where in it the values go.
};
/// For `values` of that shape. Throws Errc::invalid_argument if they do not match `shape`.
Appending plan_append(const Dims& shape, const Shape& values, std::size_t axis);
/// The shape of `count` elements that are to be appended, checked to be whole frames.
Shape frames_holding(const Dims& shape, std::size_t axis, std::size_t count);

/// Creates an array, lets `populate` write to it, and only then makes it appear; see NewNode.
Array build_array(const Location& location, const AuthoredArray& array, bool overwrite,
                  const OpenOptions& options,
                  const std::function<void(const Array&)>& populate = {});

}  // namespace omnizarr
