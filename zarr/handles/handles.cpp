#include "zarr/handles/handles.hpp"

#include "codecs/read_only.hpp"
#include "core/error.hpp"
#include "core/os/fork_guard.hpp"
#include "zarr/cache/read_tracker.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/hierarchy/new_node.hpp"
#include "zarr/metadata/zarr_node.hpp"

namespace omnizarr {
namespace {

/// Lets `scheduler` widen if a store that declares no latency turns out to have some, as far as the
/// memory allows: 4 chunks a thread, and 16 MiB.
Scheduler ready_for_latency(const Scheduler& scheduler, const Dims& chunk, const DataType& type) {
  constexpr double spare_bytes = 16 << 20;
  double chunk_bytes = static_cast<double>(element_size(type));
  for (const std::int64_t length : chunk) chunk_bytes *= static_cast<double>(length);
  // An item holds its chunk both encoded and decoded.
  return scheduler.widening_within(4 * chunk_bytes * scheduler.threads() + spare_bytes,
                                   2 * chunk_bytes);
}

}  // namespace

HandleBase::HandleBase(const Node& node, OpenOptions open_options)
    : options(std::move(open_options)), quirks(options.strict, node.format() == Format::v3) {
  for (const auto& [id, found] : node.location().quirks)
    quirks.note(id, found, node.location().shown);
  if (options.mode != Mode::read) require_writable(node);
}

void HandleBase::require_writable(const Node& node) const {
  const auto refuse = [&](std::string cause) {
    throw Error(Errc::read_only, std::move(cause), node.location().shown);
  };
  if (!is_zarr(node.format())) refuse("only Zarr v2 and v3 can be changed");
  if (!node.location().store->traits().writable) refuse("the store cannot be written");
  if (options.mode == Mode::read)
    refuse("it is open for reading only; open it with Mode::read_write");
}

Array::Impl::Impl(const NodePtr& node, OpenOptions open_options, ArrayOrigin origin)
    : HandleBase(*node, std::move(open_options)),
      tracker(std::make_shared<ReadTracker>(Access::of(options.context).cache)),
      origin_(origin),
      state_(state_of(node)),
      last_seen_{state_.get()} {}

std::shared_ptr<const ArrayState> Array::Impl::state() const { return state_.get(); }

std::shared_ptr<const ArrayState> Array::Impl::writable_state() const {
  auto current = state();
  require_writable(*current->node);
  return current;
}

std::shared_ptr<const ArrayState> Array::Impl::state_of(const NodePtr& node) {
  ArrayMetadata metadata = node->array_metadata({Access::of(options.context).options}, quirks);
  if (origin_ != ArrayOrigin::opened) metadata.keys.separator_in_doubt = false;
  std::shared_ptr<const ChunkSource> chunks = node->chunk_source(metadata);
  std::shared_ptr<const KeyedChunks> keyed;
  if (!chunks) {
    chunks = keyed = std::make_shared<KeyedChunks>(node->chunk_location(), metadata.keys,
                                                   metadata.shape.size(), options.durable);
  }
  std::shared_ptr<const CachedArray> cached;
  if (const auto& cache = Access::of(options.context).cache) {
    cached = std::make_shared<const CachedArray>(cache, *node, metadata, chunks, keyed != nullptr,
                                                 options.strict);
  }
  return std::make_shared<const ArrayState>(
      ArrayState{node, std::move(metadata), std::move(chunks), keyed.get(), std::move(cached)});
}

void Array::Impl::set_state(std::shared_ptr<const ArrayState> state) {
  // The old states are destroyed after the lock has been released.
  Sighting seen{state};
  const ForkSafeLock lock(mutex_);
  state = state_.exchange(std::move(state));
  std::swap(last_seen_, seen);
}

Job Array::Impl::job(const ArrayState& state, std::stop_token stop) {
  const Scheduler& scheduler = Access::of(options.context).scheduler;
  const unsigned requests = state.chunks->concurrent_requests();
  Counters* const counters = Access::of(options.context).counters.get();
  if (requests == 0) {
    return {ready_for_latency(scheduler, state.metadata.read_chunk_shape(), state.metadata.type()),
            quirks, std::move(stop), false, counters};
  }
  const std::int64_t affordable = most_bytes_in_flight / product(state.metadata.read_chunk_shape(),
                                                                 state.metadata.type().size());
  return {scheduler.widened(static_cast<unsigned>(std::min<std::int64_t>(requests, affordable))),
          quirks, std::move(stop), true, counters};
}

WriteJob Array::Impl::write_job(const ArrayState& state, const WriteOptions& write, Lease* lease) {
  with_key(state.node->location().shown,
           [&] { require_encoders(*state.metadata.codecs, Access::of(options.context).options); });
  Job writing = job(state, write.stop);
  // An item of a write holds a whole shard.
  if (!writing.has_latency) {
    writing.scheduler = ready_for_latency(writing.scheduler, state.metadata.grid.largest_chunk(),
                                          state.metadata.type());
  }
  return {std::move(writing), write.store_fill_chunks, lease,
          lease == nullptr && origin_ != ArrayOrigin::staged, write.shard_memory_bytes};
}

NodeHandle::NodeHandle(NodePtr node, OpenOptions open_options)
    : HandleBase(*node, std::move(open_options)), node_(std::move(node)) {}

NodePtr NodeHandle::node() const {
  const ForkSafeLock lock(mutex_);
  return node_;
}

void NodeHandle::set_node(NodePtr node) {
  const ForkSafeLock lock(mutex_);
  std::swap(node_, node);
}

void NodeHandle::edit(FunctionRef<NodePtr(const Node&)> change) {
  const std::lock_guard lock(editing());
  require_writable(*node());
  set_node(change(*find_again(*node())));
}

Array array_handle(const NodePtr& node, const OpenOptions& options, ArrayOrigin origin) {
  if (!node->is_array())
    throw Error(Errc::invalid_argument, "found a group, expected an array", node->location().shown);
  return Access::handle(std::make_shared<Access::ArrayImpl>(node, options, origin));
}

Group group_handle(const NodePtr& node, const OpenOptions& options) {
  if (node->is_array())
    throw Error(Errc::invalid_argument, "found an array, expected a group", node->location().shown);
  auto impl = std::make_shared<Access::GroupImpl>(node, options);
  node->check_group(impl->quirks);
  return Access::handle(std::move(impl));
}

ArrayOrGroup array_or_group_handle(const NodePtr& node, const OpenOptions& options) {
  return Access::handle(std::make_shared<Access::ArrayOrGroupImpl>(node, options));
}

Array create_array_node(const Location& location, const AuthoredArray& array, bool overwrite,
                        const OpenOptions& options) {
  OpenOptions writing = options;
  writing.mode = Mode::read_write;
  // A document that cannot be opened must not be stored, so the handle is made first.
  Array finished = array_handle(make_zarr_node(location, array.format, true, array.document),
                                writing, ArrayOrigin::created);
  NewNode(location, array.format, overwrite, options.durable, NewNode::Content::metadata)
      .publish(true, array.document, array.attributes);
  return finished;
}

}  // namespace omnizarr
