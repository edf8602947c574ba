// A selection of an array, written out in bounded memory.
#pragma once

#include "core/function_ref.hpp"
#include "core/os/file.hpp"
#include "omnizarr/array.hpp"

namespace omnizarr::cli {

/// Writes a .npy file from `offset` of `file` on. Returns its size.
std::uint64_t export_npy(const Array& array, const Selection& selection, const File& file,
                         std::uint64_t offset = 0);

/// Writes a .npz file that holds the selection under the key "a".
void export_npz(const Array& array, const Selection& selection, const File& file);

/// Gives `emit` nested JSON lists, a piece at a time, with a line for each innermost list. Elements
/// are spelled as v3 fill values are, so bytes are in base64 and NaN is "NaN".
void export_json(const Array& array, const Selection& selection,
                 FunctionRef<void(std::string_view)> emit);

}  // namespace omnizarr::cli
