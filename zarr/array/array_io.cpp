// Reading and writing an Array's elements and chunks.
#include "core/buffer_pool.hpp"
#include "core/cast.hpp"
#include "zarr/array/delivery.hpp"
#include "zarr/array/handles.hpp"
#include "zarr/array/selection.hpp"
#include "zarr/array/writer.hpp"
#include "zarr/cache/read_tracker.hpp"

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

}  // namespace

Shape Array::shape_of(const Selection& selection) const {
  const auto state = impl_->state();
  return with_key(state->node->location().shown,
                  [&] { return ResolvedSelection(selection, state->metadata.shape).shape(); });
}

Shape shape_holding(const Selection& selection, const Dims& shape, std::size_t count) {
  Shape selected = ResolvedSelection(selection, shape).shape();
  if (checked_product(to_dims(selected)) != static_cast<std::int64_t>(count)) {
    fail(Errc::invalid_argument, "found {} elements for a selection of shape {}", count,
         to_string(selected));
  }
  return selected;
}

Shape Array::shape_for(const Selection& selection, std::size_t count) const {
  const auto state = impl_->state();
  return with_key(state->node->location().shown,
                  [&] { return shape_holding(selection, state->metadata.shape, count); });
}

void Array::read_into(const Selection& selection, const ArrayView& out,
                      const ReadOptions& options) const {
  const auto state = impl_->state();
  const ArrayMetadata& array = state->metadata;
  with_key(state->node->location().shown, [&] {
    require_convertible(array.type(), out.data_type, options.cast);
    const ResolvedSelection resolved(selection, array.shape);
    const View view = resolved.align(out.data, out.shape, out.byte_strides, out.data_type.size());
    const Output output{view, out.data_type, options.cast};
    const Job job = impl_->job(*state, options.stop);
    job.counters->reads.add();
    impl_->tracker->before_read(state->cached, resolved.region());
    const BufferReuse reuse;
    if (state->cached) return state->cached->read(resolved.region(), output, job);
    read_region(array, *state->chunks, resolved.region(), output, job);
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
  const auto state = impl_->writable_state();
  write_selection(*impl_, *state, state->metadata.shape, selection, values, options);
}

void write_selection(Access::ArrayImpl& handle, const ArrayState& state, const Dims& stored_shape,
                     const Selection& selection, const ConstArrayView& values,
                     const WriteOptions& options) {
  const ArrayMetadata& array = state.metadata;
  with_key(state.node->location().shown, [&] {
    require_convertible(values.data_type, array.type(), options.cast);
    const ResolvedSelection resolved(selection, array.shape);
    const View view = resolved.align(const_cast<void*>(values.data), values.shape,
                                     values.byte_strides, values.data_type.size());
    // All are converted first, so that a value that does not fit leaves the array as it was.
    const Block block = accept(view.as_const(), values.data_type, array.type(), options.cast);
    const BufferReuse reuse;
    write_region(array, *state.keyed, stored_shape, resolved.region(), block.view,
                 {handle.job(state, options.stop), options.store_fill_chunks});
  });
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
  Selection selection;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis)
    selection.push_back(range(origin[axis], origin[axis] + cut[axis]));
  return selection;
}

std::optional<Bytes> Array::read_encoded_chunk(const ChunkIndex& index) const {
  const auto state = impl_->state();
  const StoredChunk chunk = state->chunks->open(checked_index(*state, index), {}, impl_->quirks);
  if (!chunk.blob) return std::nullopt;
  return with_key(chunk.place, [&] { return chunk.blob->read(0, chunk.blob->size()); });
}

void Array::write_encoded_chunk(const ChunkIndex& index, const Bytes& encoded) const {
  const auto state = impl_->writable_state();
  state->keyed->store(checked_index(*state, index), {encoded}, nullptr);
}

void Array::erase_chunk(const ChunkIndex& index) const {
  const auto state = impl_->writable_state();
  state->keyed->store(checked_index(*state, index), {}, nullptr);
}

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
