// The steps of changing an array's elements or shape, which Array and BufferedWriter share.
#pragma once

#include "zarr/handles/handles.hpp"

namespace omnizarr {

/// Returns `selected`, the shape of a selection, after checking that it holds `count` elements.
Shape shape_holding(Shape selected, std::size_t count);

/// The caller's `values` as elements of `type`, with an axis for each of the array's. All are
/// converted at once, so that a value that does not fit throws before anything is stored.
Block accept_values(const ResolvedSelection& selection, const ConstArrayView& values,
                    const DataType& type, Cast cast);

/// Stores `values` in the array of `state`, whose chunks were written when it had `stored_shape`.
void write_selection(const ArrayState& state, const Dims& stored_shape,
                     const ResolvedSelection& selection, const ConstArrayView& values, Cast cast,
                     const WriteJob& job);

/// Waits for the right to change the array's shape. Reload the array afterwards. The caller of this
/// function and of the next two must hold the handle's editing() mutex.
std::unique_ptr<Lease> take_lease(Access::ArrayImpl& handle, LeaseOptions options);
/// Returns what `state` would be with another shape. It stores nothing.
std::shared_ptr<const ArrayState> reshaped(Access::ArrayImpl& handle, const ArrayState& state,
                                           const Dims& shape);
/// Makes appended values visible, by changing the shape of the array in `state` from `before` to
/// `after`. If that fails at any step, it changes the shape back.
void commit_append(Access::ArrayImpl& handle, const ArrayState& state, const Dims& before,
                   const Dims& after, Lease& lease);

struct Appending {
  Dims shape;           ///< The array's shape afterwards.
  Selection selection;  ///< Where the values go.
};
/// `shape` is the array's shape, and `values` that of the new values. Throws Errc::invalid_argument
/// if the two do not match.
Appending plan_append(const Dims& shape, const Shape& values, std::size_t axis);
/// Returns the shape of `count` elements to append, after checking that they make whole frames.
Shape frames_holding(const Dims& shape, std::size_t axis, std::size_t count);

}  // namespace omnizarr
