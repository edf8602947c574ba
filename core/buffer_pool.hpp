// The memory behind Buffer. Large blocks are reused, since faulting in fresh pages costs as much as
// decoding into them.
#pragma once

#include <cstddef>
#include <memory>

#include "omnizarr/bytes.hpp"

namespace omnizarr {

// AddressSanitizer sees neither the end of a pooled block nor its release, so with it there is no
// pool.
#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool has_address_sanitizer = true;
#elif defined(__has_feature)
inline constexpr bool has_address_sanitizer = __has_feature(address_sanitizer);
#else
inline constexpr bool has_address_sanitizer = false;
#endif

/// Uninitialized memory. Large blocks are cache-line aligned, and the largest use huge pages.
std::shared_ptr<void> allocate_memory(std::size_t size);

/// Returns `bytes` in a form that wastes little when it is held for long: the same memory if they
/// fill most of a pooled block, and otherwise a copy.
Bytes to_keep(const Bytes& bytes);

/// While one exists, a few freed blocks per core are kept whatever their size. Otherwise at most
/// 16 MiB are.
class BufferReuse {
 public:
  BufferReuse();
  ~BufferReuse();
  BufferReuse(const BufferReuse&) = delete;
  BufferReuse& operator=(const BufferReuse&) = delete;

 private:
  std::size_t shelf_;
};

}  // namespace omnizarr
