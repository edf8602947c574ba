#pragma once

#include <algorithm>
#include <span>

#include "codecs/sharding.hpp"
#include "core/counters.hpp"
#include "omnizarr/store.hpp"

namespace omnizarr {

/// A blob of which some ranges have been fetched already. Any other range is read from the blob
/// itself, so a wrong guess at what the reader needs costs only time.
class HeldBlob final : public Blob {
 public:
  /// The arguments must outlive this object. `fetched`, if not null, counts the other ranges.
  HeldBlob(const Blob& blob, std::span<const ByteRange> ranges, std::span<const Bytes> bytes,
           Counter* fetched)
      : blob_(blob), ranges_(ranges), bytes_(bytes), fetched_(fetched) {}

  std::uint64_t size() const override { return blob_.size(); }
  std::string version() const override { return blob_.version(); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    std::ranges::copy(read(offset, out.size()).span(), out.begin());
  }
  Bytes read(std::uint64_t offset, std::uint64_t length) const override {
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
      const ByteRange& held = ranges_[i];
      if (offset >= held.offset && length <= held.length &&
          offset - held.offset <= held.length - length) {
        return bytes_[i].slice(offset - held.offset, length);
      }
    }
    if (fetched_ != nullptr) fetched_->add(length);
    return blob_.read(offset, length);
  }

 private:
  const Blob& blob_;
  std::span<const ByteRange> ranges_;
  std::span<const Bytes> bytes_;
  Counter* fetched_;
};

}  // namespace omnizarr
