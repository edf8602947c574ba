// Receiving a body whose size the server chooses, in bounded memory.
#pragma once

#include <cstdint>
#include <optional>

#include "core/os/file.hpp"

namespace omnizarr::remote {

/// A body of unknown size is kept in memory up to this many bytes.
inline constexpr std::uint64_t most_unasked_bytes = std::uint64_t{32} << 20;

/// A larger body is spooled to an unnamed temporary file, which is then mapped.
class BodyReceiver {
 public:
  BodyReceiver(std::optional<std::uint64_t> declared_bytes, std::uint64_t expected_bytes);

  /// Throws Errc::limit_exceeded for a body of no declared size that does not end.
  void append(std::span<const std::byte> bytes);
  std::uint64_t size() const { return size_; }
  Bytes finish();

 private:
  void spill(std::span<const std::byte> bytes);

  std::uint64_t most_in_memory_;
  std::uint64_t most_;
  std::uint64_t size_ = 0;
  Buffer memory_;
  File file_;
};

}  // namespace omnizarr::remote
