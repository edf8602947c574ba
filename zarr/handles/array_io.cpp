// Reading and writing an Array's elements and chunks.
#include "core/buffer_pool.hpp"
#include "core/cast.hpp"
#include "core/selection.hpp"
#include "core/stop.hpp"
#include "zarr/cache/read_tracker.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/engine/writer.hpp"
#include "zarr/handles/array_reading.hpp"
#include "zarr/handles/array_writing.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

Dims checked_index(const ArrayState& state, const ChunkIndex& index) {
  const Shape counts = to_shape(state.metadata.grid.chunk_counts(state.metadata.shape));
  if (!std::equal(index.begin(), index.end(), counts.begin(), counts.end(), std::less<>())) {
    throw Error(
        Errc::invalid_argument,
        fmt::format("the chunk {} is outside the grid of {}", to_string(index), to_string(counts)),
        state.node->location().shown);
  }
  return to_dims(index);
}

bool lies_within(const Region& region, const Dims& shape) {
  if (checked_product(region.count) == 0) return true;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (region.start[axis] + (region.count[axis] - 1) * region.step[axis] >= shape[axis])
      return false;
  }
  return true;
}

/// Stores `parts` as a whole chunk, or erases the chunk if there are none.
void replace_chunk(Access::ArrayImpl& handle, const ChunkIndex& index, const Parts& parts) {
  const auto known = handle.writable_state();
  const Dims chunk = checked_index(*known, index);
  const Dims& before = known->metadata.shape;
  const ChunkGrid& grid = known->metadata.grid;
  // An append that is under way may already have put its values into an edge chunk.
  std::optional<Lease> lease;
  if (const Location& array = known->node->location();
      grid.cut_of(chunk, before) != grid.shape_of(chunk) && has_document(array, lease_name)) {
    lease.emplace(array, LeaseOptions{.durable = handle.options.durable});
  }
  write_checked(handle, *known, [&](const ArrayState& stored) {
    const Dims& now = stored.metadata.shape;
    if (grid.cut_of(chunk, before) != grid.cut_of(chunk, now))
      with_key(known->node->location().shown, [&] { refuse_reshaped(before, now); });
    stored.keyed->store(chunk, parts, nullptr);
  });
}

}  // namespace

Shape Array::shape_of(const Selection& selection) const { return shape_of(selection, {}); }

Shape Array::shape_of(const Selection& selection, const ReadOptions& options) const {
  const auto state = impl_->state();
  return with_key(state->node->location().shown, [&] {
    return RecordField(state->metadata.type(), options.field)
        .shape_in(ResolvedSelection(selection, state->metadata.shape, Lists::allowed).shape());
  });
}

Shape shape_holding(Shape selected, std::size_t count) {
  if (checked_product(to_dims(selected)) != static_cast<std::int64_t>(count)) {
    fail(Errc::invalid_argument, "found {} elements for a selection of shape {}", count,
         to_string(selected));
  }
  return selected;
}

Shape Array::shape_for(const Selection& selection, std::size_t count,
                       const ReadOptions& options) const {
  const auto state = impl_->state();
  return with_key(state->node->location().shown,
                  [&] { return shape_holding(shape_of(selection, options), count); });
}

Demand demand_of(const ArrayMetadata& array, const Selection& selection, const ArrayView& out,
                 const ReadOptions& options, RecordField& field) {
  require_convertible(field.type(), out.data_type, options.cast);
  const ResolvedSelection resolved(selection, array.shape, Lists::allowed);
  const ArrayView to = field.bind_output(out, resolved.shape());
  return {resolved.region(),
          Output{resolved.align(to.data, to.shape, to.byte_strides, to.data_type.size()),
                 out.data_type, options.cast, nullptr, options.field.empty() ? nullptr : &field},
          resolved.picks()};
}

ArrayRead::ArrayRead(Access::ArrayImpl& handle, const ArrayState& state, const Demands& demands,
                     const std::stop_token& stop, ProgressMeter* progress)
    : job(handle.job(state, stop)) {
  job.progress = progress;
  job.counters->reads.add(demands.size());
  // Lists and batches follow no pattern from which the next read could be told.
  if (const Demand first = demands[0]; demands.size() == 1 && first.picks.empty())
    handle.tracker->before_read(state.cached, first.region);
  if (state.cached) cache = state.cached->for_read(demands, job);
}

void meet_demands(Access::ArrayImpl& handle, const ArrayState& state, const Demands& demands,
                  const std::stop_token& stop, ProgressMeter* progress) {
  const ArrayRead read(handle, state, demands, stop, progress);
  const BufferReuse reuse;
  read_demands(state.metadata, *state.chunks, demands, read.job, read.cache.get());
}

void Array::read_into(const Selection& selection, const ArrayView& out,
                      const ReadOptions& options) const {
  const StopScope stop(options.stop);
  const auto state = impl_->state();
  with_progress(options.progress, state->node->location().shown, [&](ProgressMeter* progress) {
    RecordField field(state->metadata.type(), options.field);
    const Demands demands(demand_of(state->metadata, selection, out, options, field));
    meet_demands(*impl_, *state, demands, options.stop, progress);
  });
}

void Array::prefetch(const Selection& selection) const {
  const auto state = impl_->state();
  with_key(state->node->location().shown, [&] {
    impl_->tracker->prefetch(state->cached,
                             ResolvedSelection(selection, state->metadata.shape).region());
  });
}

void Array::write(const Selection& selection, const ConstArrayView& values,
                  const WriteOptions& options) const {
  const StopScope stop(options.stop);
  const auto known = impl_->writable_state();
  with_progress(options.progress, known->node->location().shown, [&](ProgressMeter* progress) {
    require_convertible(values.data_type, known->metadata.type(), options.cast);
    const ResolvedSelection resolved(selection, known->metadata.shape, Lists::allowed);
    write_checked(*impl_, *known, [&](const ArrayState& stored) {
      const Dims& shape = stored.metadata.shape;
      if (!lies_within(resolved.region(), shape)) refuse_reshaped(known->metadata.shape, shape);
      WriteJob job = impl_->write_job(stored, options);
      job.progress = progress;
      write_selection(stored, shape, resolved, values, options.cast, job);
    });
  });
}

Block accept_values(const ResolvedSelection& selection, const ConstArrayView& values,
                    const DataType& type, Cast cast) {
  const View view = selection.align(const_cast<void*>(values.data), values.shape,
                                    values.byte_strides, values.data_type.size());
  return accept(view.as_const(), values.data_type, type, cast);
}

void write_selection(const ArrayState& state, const Dims& stored_shape,
                     const ResolvedSelection& selection, const ConstArrayView& values, Cast cast,
                     const WriteJob& job) {
  const Block block = accept_values(selection, values, state.metadata.type(), cast);
  const BufferReuse reuse;
  write_region(state.metadata, *state.keyed, stored_shape, selection.region(), selection.picks(),
               block.view, job);
}

Shape Array::grid_shape() const {
  const auto state = impl_->state();
  return to_shape(state->metadata.grid.chunk_counts(state->metadata.shape));
}

Selection Array::chunk_selection(const ChunkIndex& index) const {
  const auto state = impl_->state();
  const Dims chunk = checked_index(*state, index);
  const Dims origin = state->metadata.grid.origin_of(chunk);
  const Dims cut = state->metadata.grid.cut_of(chunk, state->metadata.shape);
  return selection_of(Region::box(origin, cut));
}

std::optional<Bytes> Array::read_encoded_chunk(const ChunkIndex& index) const {
  const auto state = impl_->state();
  return reread_on_conflict([&]() -> std::optional<Bytes> {
    const StoredChunk chunk = state->chunks->open(checked_index(*state, index), {}, impl_->quirks);
    if (!chunk.blob) return std::nullopt;
    return with_key(chunk.place, [&] { return chunk.blob->read(0, chunk.blob->size()); });
  });
}

void Array::write_encoded_chunk(const ChunkIndex& index, const Bytes& encoded) const {
  replace_chunk(*impl_, index, {encoded});
}

void Array::erase_chunk(const ChunkIndex& index) const { replace_chunk(*impl_, index, {}); }

void Array::list_chunks(const std::function<void(const ChunkIndex&, std::uint64_t)>& visit) const {
  const auto state = impl_->state();
  const Dims counts = state->metadata.grid.chunk_counts(state->metadata.shape);
  const auto visit_within_grid = [&](const Dims& index, std::uint64_t size) {
    if (std::equal(index.begin(), index.end(), counts.begin(), std::less<>()))
      visit(to_shape(index), size);
  };
  state->chunks->list(visit_within_grid, impl_->quirks);
}

}  // namespace omnizarr
