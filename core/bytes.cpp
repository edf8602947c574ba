#include "core/bytes.hpp"

#include "core/blob.hpp"
#include "core/buffer_pool.hpp"
#include "core/error.hpp"

namespace omnizarr {

Buffer::Buffer(std::size_t size)
    : owner_(allocate_memory(size)), span_(static_cast<std::byte*>(owner_.get()), size) {}

Bytes::Bytes(std::string text) {
  auto held = std::make_shared<const std::string>(std::move(text));
  span_ = as_bytes(*held);
  owner_ = std::move(held);
}

Bytes Bytes::copy_of(std::span<const std::byte> memory) {
  Buffer copy(memory.size());
  std::copy(memory.begin(), memory.end(), copy.data());
  return copy;
}

Bytes Bytes::slice(std::size_t offset, std::size_t length) const {
  if (length > size()) fail(Errc::corrupt_data, "found {} bytes, expected {}", size(), length);
  require_range(offset, length, size());
  return {owner_, span_.subspan(offset, length)};
}

std::size_t total_size(std::span<const Bytes> parts) {
  std::size_t size = 0;
  for (const Bytes& part : parts) size += part.size();
  return size;
}

Bytes join(std::span<const Bytes> parts) {
  if (parts.size() == 1) return parts[0];
  Buffer whole(total_size(parts));
  std::byte* next = whole.data();
  for (const Bytes& part : parts) next = std::copy_n(part.data(), part.size(), next);
  return whole;
}

Bytes owned(const Bytes& bytes) { return bytes.owner() ? bytes : Bytes::copy_of(bytes.span()); }

}  // namespace omnizarr
