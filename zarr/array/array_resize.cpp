// Changing an Array's shape. The spec leaves the part of an edge chunk beyond the array undefined,
// so that part is set to the fill value both after a cut and before it comes into view.
#include "zarr/array/handles.hpp"
#include "zarr/array/writer.hpp"
#include "zarr/metadata/attributes.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/metadata/zarr_node.hpp"

namespace omnizarr {
namespace {

/// A rectilinear grid that ends too soon goes on with its last length.
void set_shape(ObjectText& document, const ArrayMetadata& array, const Dims& shape) {
  document.set("shape", to_string(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > array.grid.axes[axis].extent())
      document.set("chunk_grid", v3_grid_text(array.grid, shape, true));
  }
}

/// Erases the chunks beyond `kept`, and resets what lies beyond it in those on its edge, along the
/// axes whose length differs in `other`. The chunks were written for the shape that `state` has.
void clear_beyond(Access::ArrayImpl& handle, const ArrayState& state, const Dims& kept,
                  const Dims& other) {
  const ArrayMetadata& array = state.metadata;
  const Dims counts = array.grid.chunk_counts(kept);
  std::vector<ChunkIndex> affected;
  const auto is_outside = [&](const Dims& index) {
    return !std::equal(index.begin(), index.end(), counts.begin(), std::less<>());
  };
  const auto collect = [&](const Dims& index, std::uint64_t /*size*/) {
    if (is_outside(index) || array.grid.cut_of(index, kept) != array.grid.cut_of(index, other)) {
      affected.push_back(to_shape(index));
    }
  };
  state.chunks->list(collect, handle.quirks);

  const WriteJob job{handle.job(state)};
  job.scheduler.parallel_for(affected.size(), [&](std::uint64_t position) {
    const Dims index = to_dims(affected[position]);
    if (is_outside(index)) {
      state.keyed->store(index, {}, nullptr);
      return;
    }
    const Dims shape = array.grid.shape_of(index);
    const Dims cut = array.grid.cut_of(index, kept);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (cut[axis] == shape[axis] || kept[axis] == other[axis]) continue;
      Region beyond = Region::whole(shape);
      beyond.start[axis] = cut[axis];
      beyond.count[axis] -= cut[axis];
      write_chunk(*array.codecs, *state.keyed, {index, shape, shape, beyond, {}},
                  array.grid.cut_of(index, array.shape),
                  ConstView::repeated(array.fill().element(), beyond.count), job);
    }
  });
}

}  // namespace

std::shared_ptr<const ArrayState> reloaded(Access::ArrayImpl& handle) {
  const NodePtr old = handle.writable_state()->node;
  const NodePtr node = find_zarr_node(old->location(), old->format(), false);
  if (!node || !node->is_array())
    throw Error(Errc::not_found, "it has been erased", old->location().shown);
  handle.set_node(node);
  return handle.state();
}

std::shared_ptr<const ArrayState> reshaped(Access::ArrayImpl& handle, const ArrayState& state,
                                           const Dims& shape) {
  ObjectText document(state.node->document());
  set_shape(document, state.metadata, shape);
  return handle.state_of(
      make_zarr_node(state.node->location(), state.node->format(), true, document.text()));
}

void store_shape(Access::ArrayImpl& handle, const ArrayState& state, const Dims& shape) {
  handle.set_node(edit_metadata(*state.node, handle.options.durable, [&](ObjectText& document) {
    set_shape(document, state.metadata, shape);
  }));
}

Appending plan_append(const Dims& shape, const Shape& values, std::size_t axis) {
  const bool is_frame = values.size() + 1 == shape.size() && axis < shape.size();
  Shape added = values;
  if (is_frame) added.insert(added.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  Shape expected = to_shape(shape);
  if (axis < expected.size() && axis < added.size()) expected[axis] = added[axis];
  Dims after = shape;
  if (axis >= shape.size() || added != expected ||
      __builtin_add_overflow(shape[axis], added[axis], &after[axis])) {
    fail(Errc::invalid_argument, "values of shape {} cannot be appended to {} along axis {}",
         to_string(values), to_string(shape), axis);
  }
  Selection selection(axis + 1);
  selection[axis] = is_frame ? Index(shape[axis]) : range(shape[axis], {});
  return {after, std::move(selection)};
}

Shape frames_holding(const Dims& shape, std::size_t axis, std::size_t count) {
  if (axis >= shape.size())
    fail(Errc::invalid_argument, "the shape {} has no axis {}", to_string(shape), axis);
  Shape frames = to_shape(shape);
  frames[axis] = 1;
  const std::uint64_t frame_size = element_count(frames);
  if (frame_size == 0 || count % frame_size != 0) {
    fail(Errc::invalid_argument, "found {} elements for frames of shape {}", count,
         to_string(frames));
  }
  frames[axis] = count / frame_size;
  return frames;
}

Shape Array::frames_for(std::size_t axis, std::size_t count) const {
  return with_key(path(),
                  [&] { return frames_holding(impl_->state()->metadata.shape, axis, count); });
}

void Array::resize(const Shape& shape) const {
  const std::lock_guard lock(impl_->editing);
  const auto state = reloaded(*impl_);
  const Dims& before = state->metadata.shape;
  const Dims after = with_key(path(), [&] { return to_dims(shape); });
  if (after.size() != before.size()) {
    throw Error(Errc::invalid_argument,
                fmt::format("the shape {} cannot become {}, of another rank", to_string(before),
                            to_string(after)),
                path());
  }
  Dims larger = before;
  for (std::size_t axis = 0; axis < after.size(); ++axis)
    larger[axis] = std::max(before[axis], after[axis]);
  // In this order, a kill at any point leaves the old array or the new one.
  if (larger != before) clear_beyond(*impl_, *state, before, larger);
  store_shape(*impl_, *state, after);
  if (larger != after) clear_beyond(*impl_, *state, after, larger);
}

void Array::append(const ConstArrayView& values, std::size_t axis,
                   const WriteOptions& options) const {
  const std::lock_guard lock(impl_->editing);
  const auto state = reloaded(*impl_);
  const Dims& before = state->metadata.shape;
  const Appending plan = with_key(path(), [&] { return plan_append(before, values.shape, axis); });
  const auto grown = reshaped(*impl_, *state, plan.shape);
  write_selection(*impl_, *grown, before, plan.selection, values, options);
  store_shape(*impl_, *state, plan.shape);
}

}  // namespace omnizarr
