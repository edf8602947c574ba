// The memory into which one worker reads tile after tile.
#pragma once

#include <mutex>
#include <vector>

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// The elements are as the engine holds them, so a variable-length one is a std::string_view. Their
/// text shares one buffer: an allocation for each string would leave malloc holding on to several
/// times the memory that was planned.
class TileMemory {
 public:
  /// For tiles of at most `shape`. Text beyond `text_bytes` gets further buffers.
  TileMemory(const DataType& type, const Dims& shape, double text_bytes = 0);
  TileMemory(const TileMemory&) = delete;
  TileMemory& operator=(const TileMemory&) = delete;

  /// Where to read the next tile, packed in C order. It replaces the last one, and is valid while
  /// the metadata of the array that is read lives.
  Output next(const Dims& shape, Cast cast);

 private:
  std::byte* allocate_text(std::size_t size);
  void keep(const Block& strings, const View& place);

  const DataType type_;
  const Buffer elements_;
  const Buffer text_;
  const StringSink sink_;
  std::mutex mutex_;
  std::size_t text_used_ = 0;
  std::vector<Buffer> further_text_;
};

}  // namespace omnizarr
