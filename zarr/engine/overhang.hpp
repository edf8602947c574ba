// What is stored beyond an array's shape: the overhang of its edge chunks, and whole chunks. The
// spec leaves it undefined, and an append that was cut short leaves its values there.
#pragma once

#include "zarr/engine/writer.hpp"

namespace omnizarr {

/// Makes every element that lies within the shape `larger` but beyond the shape `kept` read as the
/// fill value. The grid of `array` must cover `larger`, and the chunks were written for
/// `stored_shape`.
void clear_overhang(const ArrayMetadata& array, const KeyedChunks& chunks, const Dims& stored_shape,
                    const Dims& kept, const Dims& larger, const WriteJob& job);

}  // namespace omnizarr
