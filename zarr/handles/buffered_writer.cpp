// Half of the memory budget is for buffered pieces, and half for the chunks being assembled.
#include "omnizarr/buffered_writer.hpp"

#include <exception>
#include <map>

#include "core/buffer_pool.hpp"
#include "core/cast.hpp"
#include "core/gather.hpp"
#include "core/os/per_process.hpp"
#include "core/selection.hpp"
#include "core/stop.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/engine/writer.hpp"
#include "zarr/handles/array_writing.hpp"
#include "zarr/handles/pending_chunk.hpp"
#include "zarr/metadata/chunk_choice.hpp"

namespace omnizarr {

class BufferedWriter::Impl {
 public:
  Impl(Array array, BufferedWriterOptions options)
      : array_(std::move(array)),
        options_(std::move(options)),
        state_(handle().writable_state()),
        stored_shape_(state_->metadata.shape),
        shape_(stored_shape_),
        spill_(options_.spill_folder) {}

  ~Impl() {
    // A forked child that has not used the writer must not store the values of its parent.
    if (user_ != fork_depth()) return;
    try {
      close();
    } catch (...) {
      // A destructor cannot report an error; only a call of close() can.
    }
  }

  /// Runs one public call under the lock, unless the writer has failed or been closed.
  template <class Action>
  auto call(const Action& action) {
    const std::lock_guard lock(mutex_);
    const StopScope stop(options_.write.stop);
    user_ = fork_depth();
    if (failure_) std::rethrow_exception(failure_);
    return with_key(array_.path(), [&] {
      if (is_closed_) fail(Errc::invalid_argument, "the writer has been closed");
      return action();
    });
  }

  const Dims& shape() const { return shape_; }

  void write(const Selection& selection, const ConstArrayView& values) {
    const ResolvedSelection resolved(selection, shape_, Lists::allowed);
    const Block block = accepted(resolved, values);
    // The boxes come in the order of the lists, so the last of a repeated position counts.
    const View given{const_cast<std::byte*>(block.view.data), block.view.shape, block.view.strides};
    const auto take_box = [&](const Dims& start, const View& place) {
      Region box{resolved.region().start, resolved.region().step, place.shape};
      for (std::size_t axis = 0; axis < start.size(); ++axis) box.start[axis] += start[axis];
      take(box, place.as_const());
    };
    or_else_fail([&] { for_each_picked_box(resolved.picks(), given, take_box); });
  }

  void append(const ConstArrayView& values, std::size_t axis) {
    std::unique_ptr<Lease> new_lease = lease_ ? nullptr : begin_appending();
    const auto [grown, selection] = plan_append(shape_, values.shape, axis);
    const ResolvedSelection resolved(selection, grown);
    const Block block = accepted(resolved, values);
    if (grown[axis] > array().grid.axes[axis].extent()) {
      const std::lock_guard editing(handle().editing());
      state_ = reshaped(handle(), *state_, grown);
    }
    if (new_lease) lease_ = std::move(new_lease);
    shape_ = grown;
    growing_.set(axis);
    or_else_fail([&] { take(resolved.region(), block.view); });
  }

  void flush() {
    or_else_fail([&] {
      std::vector<Pending::iterator> chunks;
      for (auto next = pending_.begin(); next != pending_.end(); ++next) chunks.push_back(next);
      store(chunks, true);
      const std::unique_ptr<Lease> lease = std::move(lease_);
      if (shape_ == stored_shape_) return;
      const std::lock_guard editing(handle().editing());
      commit_append(handle(), *state_, stored_shape_, shape_, *lease);
      stored_shape_ = shape_;
    });
  }

  void close() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    const StopScope stop(options_.write.stop);
    if (!std::exchange(is_closed_, true)) with_key(array_.path(), [&] { flush(); });
  }

 private:
  using Pending = std::map<ChunkIndex, PendingChunk>;

  Access::ArrayImpl& handle() const { return Access::of(array_); }
  const ArrayMetadata& array() const { return state_->metadata; }
  WriteJob job() const { return handle().write_job(*state_, options_.write, lease_.get()); }

  /// Takes the array's lease, and then reloads its shape, which others may have changed.
  std::unique_ptr<Lease> begin_appending() {
    const std::lock_guard editing(handle().editing());
    auto lease = take_lease(handle(), {.is_open_ended = true, .stop = options_.write.stop});
    const auto stored = reloaded(handle());
    if (!pending_.empty() && stored->metadata.shape != shape_) {
      fail(Errc::conflict, "the shape has changed from {} to {} while values were waiting",
           to_string(shape_), to_string(stored->metadata.shape));
    }
    if (!pending_.empty() && !is_same_layout(*state_, *stored))
      fail(Errc::conflict, "the array has been replaced or converted while values were waiting");
    state_ = stored;
    shape_ = stored_shape_ = state_->metadata.shape;
    return lease;
  }

  Block accepted(const ResolvedSelection& resolved, const ConstArrayView& values) const {
    require_convertible(values.data_type, array().type(), options_.write.cast);
    return accept_values(resolved, values, array().type(), options_.write.cast);
  }

  /// Runs `action`. If that throws, the writer drops its values and becomes unusable.
  void or_else_fail(FunctionRef<void()> action) {
    try {
      with_key(array_.path(), action);
    } catch (...) {
      failure_ = std::current_exception();
      pending_.clear();
      spill_.clear();
      lease_.reset();
      throw;
    }
  }

  /// The part of a chunk that must have values before it is stored.
  Dims needed_of(const Dims& index) const {
    Dims needed = array().grid.cut_of(index, shape_);
    for (std::size_t axis = 0; axis < needed.size(); ++axis) {
      if (growing_[axis]) needed[axis] = array().grid.axes[axis].length_of(index[axis]);
    }
    return needed;
  }

  void take(const Region& region, const ConstView& values) {
    job().check_stop();
    const ChunkWalk walk(array().grid, shape_, region);
    std::vector<std::uint64_t> whole;
    std::vector<Pending::iterator> ripe;
    for (std::uint64_t position = 0; position < walk.size(); ++position) {
      const ChunkPiece piece = walk[position];
      const Dims needed = needed_of(piece.index);
      if (piece.region.count == needed) {
        if (const auto old = pending_.find(to_shape(piece.index)); old != pending_.end())
          forget(old);
        whole.push_back(position);
        continue;
      }
      const auto entry = pending_.try_emplace(to_shape(piece.index)).first;
      PendingChunk& chunk = entry->second;
      waiting_bytes_ -= chunk.memory_bytes();
      chunk.add(piece.region, values.box(piece.offset, piece.region.count), array().type());
      waiting_bytes_ += chunk.memory_bytes();
      if (chunk.covered_at_most() >= static_cast<std::uint64_t>(product(needed)))
        ripe.push_back(entry);
      if (waiting_bytes_ > options_.memory_bytes / 2) store(std::exchange(ripe, {}), false);
      if (waiting_bytes_ > options_.memory_bytes / 2) spill();
    }
    store(ripe, false);
    in_batches(whole.size(), [&](std::uint64_t item, const WriteJob& writing) {
      const ChunkPiece piece = walk[whole[item]];
      write_chunk(*array().codecs, *state_->keyed, piece, piece.cut,
                  values.box(piece.offset, piece.region.count), writing);
    });
  }

  void spill() {
    for (auto& [index, chunk] : pending_) {
      const bool was_spilled = chunk.is_spilled();
      chunk.spill(spill_);
      if (!was_spilled && chunk.is_spilled()) ++spilled_chunks_;
    }
    waiting_bytes_ = 0;
  }

  void forget(Pending::iterator entry) {
    waiting_bytes_ -= entry->second.memory_bytes();
    if (entry->second.is_spilled() && --spilled_chunks_ == 0) spill_.clear();
    pending_.erase(entry);
  }

  /// Runs `count` stores of chunks, as many at once as there is memory for.
  void in_batches(std::uint64_t count,
                  FunctionRef<void(std::uint64_t, const WriteJob&)> action) const {
    if (count == 0) return;
    WriteJob writing = job();
    // A chunk is in memory twice, decoded and encoded.
    const auto chunk_bytes = static_cast<std::uint64_t>(
        checked_product(array().grid.largest_chunk(), 2 * array().type().size())
            .value_or(std::numeric_limits<std::int64_t>::max()));
    std::uint64_t batch = options_.memory_bytes / 2 / std::max<std::uint64_t>(chunk_bytes, 1);
    writing.scheduler = writing.scheduler.widening_at_most_to(batch);
    batch = batch >= writing.scheduler.width() ? count : std::max<std::uint64_t>(batch, 1);
    const BufferReuse reuse;
    write_checked(handle(), *state_, [&](const ArrayState& stored) {
      const Dims& now = stored.metadata.shape;
      const bool has_shrunk =
          !std::equal(now.begin(), now.end(), stored_shape_.begin(), std::greater_equal<>());
      // Only another program can have changed the shape while this writer has the lease.
      if (has_shrunk || (lease_ && now != stored_shape_)) refuse_reshaped(stored_shape_, now);
      for (std::uint64_t first = 0; first < count; first += batch) {
        writing.scheduler.parallel_for(std::min(batch, count - first),
                                       [&](std::uint64_t item) { action(first + item, writing); });
      }
    });
  }

  void store(const std::vector<Pending::iterator>& chunks, bool even_if_incomplete) {
    std::vector<char> is_stored(chunks.size());
    in_batches(chunks.size(), [&](std::uint64_t item, const WriteJob& writing) {
      const Dims index = to_dims(chunks[item]->first);
      PendingChunk& chunk = chunks[item]->second;
      const auto covered = static_cast<std::int64_t>(chunk.count_covered(spill_, array().type()));
      if (!even_if_incomplete && covered != product(needed_of(index))) return;
      store_chunk(index, chunk, covered != product(chunk.bounds().count), writing);
      is_stored[item] = 1;
    });
    for (std::size_t item = 0; item < chunks.size(); ++item) {
      if (is_stored[item] != 0) forget(chunks[item]);
    }
  }

  /// Writes the bounding box of the pieces. Any holes between them keep their stored values.
  void store_chunk(const Dims& index, const PendingChunk& chunk, bool has_holes,
                   const WriteJob& writing) const {
    const ChunkGrid& grid = array().grid;
    const DataType& type = array().type();
    const CodecChain& codecs = *array().codecs;
    const Dims stored_cut = grid.cut_of(index, stored_shape_);
    const ChunkPiece piece{
        index, grid.shape_of(index), grid.cut_of(index, shape_), chunk.bounds(), {}};
    const Elements elements(type, piece.region.count);
    Block block;
    const auto overlay = [&] {
      chunk.replay(spill_, type, [&](Region region, const ConstView& values) {
        for (std::size_t axis = 0; axis < index.size(); ++axis)
          region.start[axis] -= piece.region.start[axis];
        deliver({values}, type, {elements.view().select(region), type});
      });
      block = elements.block();
      return block.view;
    };
    if (!has_holes)
      return write_chunk(codecs, *state_->keyed, piece, stored_cut, overlay(), writing);
    const auto merged_with = [&](const StoredChunk& old) {
      read_chunk(codecs, old.blob, piece, {elements.view(), type}, {&writing.quirks, old.place},
                 writing);
      return overlay();
    };
    update_chunk(codecs, *state_->keyed, piece, stored_cut, /*needs_old=*/true, merged_with,
                 writing);
  }

  const Array array_;
  const BufferedWriterOptions options_;
  std::mutex mutex_;
  /// The fork_depth() of the process that made the last call.
  unsigned user_ = fork_depth();
  /// The state's grid covers shape_. The state's own shape is not used.
  std::shared_ptr<const ArrayState> state_;
  Dims stored_shape_;
  Dims shape_;
  /// The axes that have been appended along. Their last chunks wait to be full.
  AxisSet growing_;
  /// Held from an append until the next flush.
  std::unique_ptr<Lease> lease_;
  Pending pending_;
  std::uint64_t waiting_bytes_ = 0;
  SpillFile spill_;
  std::size_t spilled_chunks_ = 0;
  std::exception_ptr failure_;
  bool is_closed_ = false;
};

BufferedWriter::BufferedWriter(const Array& array, const BufferedWriterOptions& options)
    : impl_(std::make_unique<Impl>(array, options)) {}

BufferedWriter::BufferedWriter(BufferedWriter&& other) noexcept = default;
BufferedWriter& BufferedWriter::operator=(BufferedWriter&& other) noexcept = default;
BufferedWriter::~BufferedWriter() = default;

BufferedWriter::Impl& BufferedWriter::impl() const {
  if (!impl_) fail(Errc::invalid_argument, "the writer has been moved from");
  return *impl_;
}

Shape BufferedWriter::shape_for(const Selection& selection, std::size_t count) const {
  return impl().call([&] {
    return shape_holding(ResolvedSelection(selection, impl_->shape(), Lists::allowed).shape(),
                         count);
  });
}

Shape BufferedWriter::frames_for(std::size_t axis, std::size_t count) const {
  return impl().call([&] { return frames_holding(impl_->shape(), axis, count); });
}

void BufferedWriter::write(const Selection& selection, const ConstArrayView& values) {
  impl().call([&] { impl_->write(selection, values); });
}

void BufferedWriter::append(const ConstArrayView& values, std::size_t axis) {
  impl().call([&] { impl_->append(values, axis); });
}

void BufferedWriter::flush() {
  impl().call([&] { impl_->flush(); });
}

void BufferedWriter::close() { impl().close(); }

}  // namespace omnizarr
