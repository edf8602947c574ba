#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "omnizarr/export.hpp"

namespace omnizarr {

/// Writable, uninitialized memory, aligned for any element type. Move it into a Bytes when filled.
class OMNIZARR_EXPORT Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size);
  Buffer(Buffer&& other) noexcept
      : owner_(std::move(other.owner_)), span_(std::exchange(other.span_, {})) {}
  Buffer& operator=(Buffer&& other) noexcept {
    owner_ = std::move(other.owner_);
    span_ = std::exchange(other.span_, {});
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  std::byte* data() const noexcept { return span_.data(); }
  std::size_t size() const noexcept { return span_.size(); }
  std::span<std::byte> span() const noexcept { return span_; }
  /// Keeps only the first `size` bytes. `size` must not exceed size().
  void truncate(std::size_t size) noexcept { span_ = span_.first(size); }

 private:
  friend class Bytes;
  friend class CodecContext;
  /// Refers to memory that the caller keeps alive.
  static Buffer borrow(std::span<std::byte> memory) {
    Buffer buffer;
    buffer.span_ = memory;
    return buffer;
  }

  std::shared_ptr<void> owner_;
  std::span<std::byte> span_;
};

/// Immutable bytes. Copies and slices share the memory and keep it alive, unless it is borrowed.
class OMNIZARR_EXPORT Bytes {
 public:
  Bytes() = default;
  Bytes(Buffer&& buffer) noexcept
      : owner_(std::move(buffer.owner_)), span_(std::exchange(buffer.span_, {})) {}
  /// `owner` keeps `memory` alive.
  Bytes(std::shared_ptr<const void> owner, std::span<const std::byte> memory) noexcept
      : owner_(std::move(owner)), span_(memory) {}
  explicit Bytes(std::string text);

  /// Refers to memory that the caller keeps alive. Code that needs to retain borrowed bytes must
  /// copy them.
  static Bytes borrow(std::span<const std::byte> memory) noexcept { return {nullptr, memory}; }
  static Bytes copy_of(std::span<const std::byte> memory);

  const std::byte* data() const noexcept { return span_.data(); }
  std::size_t size() const noexcept { return span_.size(); }
  bool empty() const noexcept { return span_.empty(); }
  std::span<const std::byte> span() const noexcept { return span_; }
  std::string_view text() const noexcept {
    return {reinterpret_cast<const char*>(span_.data()), span_.size()};
  }
  /// The owner of the memory, or null if the bytes are borrowed.
  const std::shared_ptr<const void>& owner() const noexcept { return owner_; }

  /// slice(), first() and last() throw Errc::corrupt_data if the requested range is out of bounds.
  Bytes slice(std::size_t offset, std::size_t length) const;
  Bytes first(std::size_t length) const { return slice(0, length); }
  Bytes last(std::size_t length) const { return slice(size() - length, length); }

 private:
  std::shared_ptr<const void> owner_;
  std::span<const std::byte> span_;
};

}  // namespace omnizarr
