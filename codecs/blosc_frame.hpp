// A Blosc frame: https://github.com/Blosc/c-blosc/blob/main/README_CHUNK_FORMAT.rst
// A 16-byte header, the offset of each block, then the blocks, each shuffled and compressed alone.
//
// c-blosc spends most of an LZ4 frame's time on shuffling, so those frames are made and read here,
// with the kernels of core/ and the same bytes as a result. All others are left to c-blosc.
#pragma once

#include <optional>

#include "codecs/codec.hpp"

namespace omnizarr {

class BloscFrame {
 public:
  /// Checks the header. Bytes after the frame are noted as a quirk of `chunk`.
  BloscFrame(const Bytes& stored, const ChunkContext& chunk);

  std::size_t decoded_size() const { return decoded_size_; }
  /// Whether decode_block() can be used.
  bool has_lz4_blocks() const;
  std::size_t block_size() const { return block_size_; }

  /// `out` has the block's size; only the last may be shorter than block_size().
  void decode_block(std::size_t block, std::span<std::byte> out) const;
  void decode(std::span<std::byte> out) const;

 private:
  Bytes frame_;
  unsigned flags_;
  std::size_t type_size_;
  std::size_t decoded_size_;
  std::size_t block_size_;
};

/// Fills `out` with the frame that c-blosc makes with "lz4" and an automatic block size, and
/// returns its size. Returns nothing for input that is small or does not compress, or an unusual
/// type size.
std::optional<std::size_t> encode_lz4_frame(std::span<const std::byte> in, std::span<std::byte> out,
                                            int level, int shuffle, std::size_t type_size);

}  // namespace omnizarr
