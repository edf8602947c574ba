// A selection of an array, written out in bounded memory.
#pragma once

#include <span>

#include "core/function_ref.hpp"
#include "core/os/file.hpp"
#include "omnizarr/array.hpp"

namespace omnizarr::cli {

/// Writes a .npy file from `offset` of `file` on. Returns its size.
std::uint64_t export_npy(const Array& array, const Selection& selection, const File& file,
                         std::uint64_t offset = 0);

/// Writes a .npy file from front to back, to a file that need not be seekable.
void stream_npy(const Array& array, const Selection& selection, const File& stream);

/// Works like read_in_order() for a type of fixed size, and shows progress. A run holds whole
/// layers of chunks, up to 256 MiB, so that a chunk is not decoded again for each of its rows.
void read_by_layers(const Array& array, const Selection& selection,
                    FunctionRef<void(std::span<const std::byte>)> visit);

/// Writes a .npz file that holds the selection under the key "a".
void export_npz(const Array& array, const Selection& selection, const File& file);

/// Gives `emit` nested JSON lists, a piece at a time, with a line for each innermost list. Elements
/// are spelled as v3 fill values are, so bytes are in base64 and NaN is "NaN".
void export_json(const Array& array, const Selection& selection,
                 FunctionRef<void(std::string_view)> emit);

}  // namespace omnizarr::cli
