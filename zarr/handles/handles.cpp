#include "zarr/handles/handles.hpp"

#include <cstdlib>

#include "core/os/file.hpp"
#include "core/os/fork_guard.hpp"
#include "core/text.hpp"
#include "zarr/cache/read_tracker.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/zarr_node.hpp"

namespace omnizarr {
namespace {

/// A thread holds up to three files: a source, a chunk's old value, and its new one or its lock.
/// Half of all descriptors are left to the rest of the process.
unsigned affordable_threads(std::uint64_t wanted) {
  constexpr std::uint64_t most_threads = 4096;
  return static_cast<unsigned>(
      std::min(wanted, std::clamp<std::uint64_t>(open_file_limit() / 6, 1, most_threads)));
}

/// On a single core, requests are still worth keeping in flight, unless one thread is asked for.
Scheduler scheduler_of(const ContextOptions& options) {
  if (options.threads != 0) return {affordable_threads(options.threads), options.executor};
  const char* const setting = std::getenv("OMNIZARR_THREADS");
  const std::int64_t threads = setting != nullptr ? parse_integer(setting).value_or(0) : 0;
  if (threads <= 0)
    return {affordable_threads(available_cores()), options.executor, /*may_wait_apart=*/true};
  return {affordable_threads(static_cast<std::uint64_t>(threads)), options.executor};
}

}  // namespace

Context::Context() {
  // Never destroyed, since a static object's destructor may use the library.
  static const Context& shared = *new Context(ContextOptions());
  impl_ = shared.impl_;
}

Context::Context(ContextOptions options) {
  Scheduler scheduler = scheduler_of(options);
  auto counters = std::make_shared<Counters>();
  auto cache = options.cache_bytes != 0
                   ? std::make_shared<const ContextCache>(options, scheduler.threads(), counters)
                   : nullptr;
  impl_ = std::make_shared<Impl>(
      Impl{std::move(options), std::move(scheduler), std::move(counters), std::move(cache)});
}

Statistics Context::statistics() const {
  const Counters& counters = *impl_->counters;
  const ChunkCache* const cache = impl_->cache ? &impl_->cache->chunks() : nullptr;
  return {.reads = counters.reads.value(),
          .hits = counters.hits.value(),
          .misses = counters.misses.value(),
          .bytes_fetched = counters.bytes_fetched.value(),
          .bytes_decoded = counters.bytes_decoded.value(),
          .read_aheads = counters.read_aheads.value(),
          .read_aheads_used = counters.read_aheads_used.value(),
          .read_aheads_wasted = counters.read_aheads_wasted.value(),
          .cached_bytes = cache != nullptr ? cache->bytes() : 0,
          .open_files = cache != nullptr ? cache->open_files() : 0};
}

void Context::clear_cache() const {
  if (impl_->cache) impl_->cache->chunks().drop_all("");
}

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
  if (node.format() != Format::v2 && node.format() != Format::v3)
    refuse("only Zarr v2 and v3 can be changed");
  if (!node.location().store->traits().writable) refuse("the store cannot be written");
  if (options.mode == Mode::read)
    refuse("it is open for reading only; open it with Mode::read_write");
}

Array::Impl::Impl(const NodePtr& node, OpenOptions open_options, ArrayOrigin origin)
    : HandleBase(*node, std::move(open_options)),
      tracker(std::make_shared<ReadTracker>(Access::of(options.context).cache)),
      origin_(origin),
      state_(state_of(node)),
      last_seen_{state_} {}

std::shared_ptr<const ArrayState> Array::Impl::state() const {
  const ForkSafeLock lock(mutex_);
  return state_;
}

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
  std::swap(state_, state);
  std::swap(last_seen_, seen);
}

Job Array::Impl::job(const ArrayState& state, std::stop_token stop) {
  constexpr std::int64_t most_bytes_in_flight = std::int64_t{256} << 20;
  const Scheduler& scheduler = Access::of(options.context).scheduler;
  const unsigned requests = state.chunks->concurrent_requests();
  Counters* const counters = Access::of(options.context).counters.get();
  if (requests == 0) return {scheduler, quirks, std::move(stop), false, counters};
  const std::int64_t affordable = most_bytes_in_flight / product(state.metadata.read_chunk_shape(),
                                                                 state.metadata.type().size());
  return {scheduler.widened(static_cast<unsigned>(std::min<std::int64_t>(requests, affordable))),
          quirks, std::move(stop), true, counters};
}

WriteJob Array::Impl::write_job(const ArrayState& state, const WriteOptions& write, Lease* lease) {
  return {job(state, write.stop), write.store_fill_chunks, lease,
          lease == nullptr && origin_ != ArrayOrigin::staged};
}

Group::Impl::Impl(NodePtr node, OpenOptions open_options)
    : HandleBase(*node, std::move(open_options)), node_(std::move(node)) {
  node_->check_group(quirks);
}

NodePtr Group::Impl::node() const {
  const ForkSafeLock lock(mutex_);
  return node_;
}

void Group::Impl::set_node(NodePtr node) {
  const ForkSafeLock lock(mutex_);
  std::swap(node_, node);
}

Array Access::array(const NodePtr& node, const OpenOptions& options, ArrayOrigin origin) {
  if (!node->is_array())
    throw Error(Errc::invalid_argument, "found a group, expected an array", node->location().shown);
  return Array(std::make_shared<Array::Impl>(node, options, origin));
}

Group Access::group(const NodePtr& node, const OpenOptions& options) {
  if (node->is_array())
    throw Error(Errc::invalid_argument, "found an array, expected a group", node->location().shown);
  return Group(std::make_shared<Group::Impl>(node, options));
}

Array build_array(const Location& location, const AuthoredArray& array, bool overwrite,
                  const OpenOptions& options, const std::function<void(const Array&)>& populate) {
  OpenOptions writing = options;
  writing.mode = Mode::read_write;
  const auto handle_at = [&](const Location& place, ArrayOrigin origin) {
    return Access::array(make_zarr_node(place, array.format, true, array.document), writing,
                         origin);
  };
  Array finished = handle_at(location, ArrayOrigin::created);
  NewNode node(location, array.format, overwrite, options.durable);
  if (populate) populate(handle_at(node.workplace(), ArrayOrigin::staged));
  node.publish(true, array.document, array.attributes);
  return finished;
}

}  // namespace omnizarr
