#include "zarr/store/windowed_blob.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "core/blob.hpp"
#include "core/os/fork_guard.hpp"

namespace omnizarr {
namespace {

class WindowedBlob final : public Blob {
 public:
  explicit WindowedBlob(std::shared_ptr<const Blob> blob) : blob_(std::move(blob)) {}

  std::uint64_t size() const override { return blob_->size(); }
  std::string version() const override { return blob_->version(); }

  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    const Bytes bytes = read(offset, out.size());
    std::copy_n(bytes.data(), bytes.size(), out.data());
  }

  Bytes read(std::uint64_t offset, std::uint64_t length) const override {
    require_range(offset, length, size());
    if (std::optional<Bytes> held = find(offset, length)) return std::move(*held);
    if (length == 0 || length > largest_small_read) return blob_->read(offset, length);
    const Bytes window = blob_->read(offset, std::min(window_bytes, size() - offset));
    const ForkSafeLock lock(mutex_);
    windows_.emplace_front(offset, window);
    if (windows_.size() > most_windows) windows_.pop_back();
    return window.first(length);
  }

 private:
  std::optional<Bytes> find(std::uint64_t offset, std::uint64_t length) const {
    const ForkSafeLock lock(mutex_);
    for (const auto& [start, bytes] : windows_) {
      if (offset >= start && offset + length <= start + bytes.size())
        return bytes.slice(offset - start, length);
    }
    return std::nullopt;
  }

  static constexpr std::uint64_t window_bytes = std::uint64_t{32} << 10;
  static constexpr std::uint64_t largest_small_read = std::uint64_t{4} << 10;
  static constexpr std::size_t most_windows = 256;

  const std::shared_ptr<const Blob> blob_;
  mutable std::mutex mutex_;
  mutable std::deque<std::pair<std::uint64_t, Bytes>> windows_;
};

}  // namespace

std::shared_ptr<Blob> with_read_windows(std::shared_ptr<const Blob> blob) {
  return std::make_shared<WindowedBlob>(std::move(blob));
}

}  // namespace omnizarr
