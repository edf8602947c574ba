#include "core/blob.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace omnizarr {
namespace {

class MemoryBlob final : public Blob {
 public:
  MemoryBlob(Bytes bytes, std::string version)
      : bytes_(std::move(bytes)), version_(std::move(version)) {}

  std::uint64_t size() const override { return bytes_.size(); }
  std::string version() const override { return version_; }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    require_range(offset, out.size(), size());
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
  }
  Bytes read(std::uint64_t offset, std::uint64_t length) const override {
    return bytes_.slice(offset, length);
  }

 private:
  Bytes bytes_;
  std::string version_;
};

class SliceBlob final : public Blob {
 public:
  SliceBlob(std::shared_ptr<const Blob> whole, std::uint64_t offset, std::uint64_t length)
      : whole_(std::move(whole)), offset_(offset), length_(length) {}

  std::uint64_t size() const override { return length_; }
  std::string version() const override { return whole_->version(); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    require_range(offset, out.size(), length_);
    whole_->read_into(offset_ + offset, out);
  }
  Bytes read(std::uint64_t offset, std::uint64_t length) const override {
    require_range(offset, length, length_);
    return whole_->read(offset_ + offset, length);
  }

 private:
  std::shared_ptr<const Blob> whole_;
  std::uint64_t offset_;
  std::uint64_t length_;
};

}  // namespace

void require_range(std::uint64_t offset, std::uint64_t length, std::uint64_t size) {
  if (length > size || offset > size - length) {
    fail(Errc::corrupt_data, "{} bytes at offset {} lie beyond the {} bytes found", length, offset,
         size);
  }
}

Bytes Blob::read(std::uint64_t offset, std::uint64_t length) const {
  require_range(offset, length, size());
  Buffer bytes(length);
  read_into(offset, bytes.span());
  return bytes;
}

std::shared_ptr<Blob> Blob::of(Bytes bytes, std::string version) {
  return std::make_shared<MemoryBlob>(std::move(bytes), std::move(version));
}

std::shared_ptr<Blob> slice_of(std::shared_ptr<const Blob> whole, std::uint64_t offset,
                               std::uint64_t length) {
  require_range(offset, length, whole->size());
  return std::make_shared<SliceBlob>(std::move(whole), offset, length);
}

}  // namespace omnizarr
