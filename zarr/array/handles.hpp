// The state behind the public handles, for the library's own operations and tools.
#pragma once

#include <functional>
#include <mutex>

#include "omnizarr/group.hpp"
#include "zarr/array/job.hpp"
#include "zarr/array/keyed_chunks.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/node.hpp"
#include "zarr/remote/session.hpp"

namespace omnizarr {

class CachedArray;
class ContextCache;
class ReadTracker;

struct Context::Impl {
  ContextOptions options;
  Scheduler scheduler;
  std::shared_ptr<Counters> counters;
  std::shared_ptr<const ContextCache> cache;  ///< Null if it is off.
  std::shared_ptr<const remote::Session> remote_session = std::make_shared<remote::Session>();
};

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
  /// Held while the metadata is being changed.
  std::mutex editing;
};

struct Array::Impl : HandleBase {
  /// If the array `is_new`, all its chunks are known to have the declared separator.
  Impl(const NodePtr& node, OpenOptions open_options, bool is_new);

  std::shared_ptr<const ArrayState> state() const;
  std::shared_ptr<const ArrayState> writable_state() const;
  /// The state of another version of the array's node.
  std::shared_ptr<const ArrayState> state_of(const NodePtr& node);
  void set_node(const NodePtr& node);
  Job job(const ArrayState& state, std::stop_token stop = {});

  const std::shared_ptr<ReadTracker> tracker;

 private:
  const bool is_new_;
  mutable std::mutex mutex_;
  std::shared_ptr<const ArrayState> state_;
};

struct Group::Impl : HandleBase {
  Impl(NodePtr node, OpenOptions open_options);

  NodePtr node() const;
  void set_node(NodePtr node);

 private:
  mutable std::mutex mutex_;
  NodePtr node_;
};

struct Access {
  using ArrayImpl = Array::Impl;

  static const Context::Impl& of(const Context& context) { return *context.impl_; }
  static Array::Impl& of(const Array& array) { return *array.impl_; }
  static Group::Impl& of(const Group& group) { return *group.impl_; }

  /// These throw Errc::invalid_argument if the node is of the other kind.
  static Array array(const NodePtr& node, const OpenOptions& options, bool is_new = false);
  static Group group(const NodePtr& node, const OpenOptions& options);
};

/// The shape of what `selection` selects of `shape`, checked to hold `count` elements.
Shape shape_holding(const Selection& selection, const Dims& shape, std::size_t count);

/// Array::write to an array in `state`, whose chunks were written when it had `stored_shape`.
void write_selection(Access::ArrayImpl& handle, const ArrayState& state, const Dims& stored_shape,
                     const Selection& selection, const ConstArrayView& values,
                     const WriteOptions& options);

/// The state of a writable array as the store has it now, which the handle takes too. This and the
/// next two need the handle's `editing`.
std::shared_ptr<const ArrayState> reloaded(Access::ArrayImpl& handle);
/// What `state` would be with another shape.
std::shared_ptr<const ArrayState> reshaped(Access::ArrayImpl& handle, const ArrayState& state,
                                           const Dims& shape);
void store_shape(Access::ArrayImpl& handle, const ArrayState& state, const Dims& shape);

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
