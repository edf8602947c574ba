#include "zarr/remote/body.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/os/temporary_file.hpp"

namespace omnizarr::remote {
namespace {

constexpr std::uint64_t most_undeclared_bytes = std::uint64_t{2} << 30;
constexpr std::uint64_t first_guess_bytes = std::uint64_t{16} << 10;

}  // namespace

BodyReceiver::BodyReceiver(std::optional<std::uint64_t> declared_bytes,
                           std::uint64_t expected_bytes)
    : most_in_memory_(std::max(most_unasked_bytes, expected_bytes)),
      most_(std::max({most_undeclared_bytes, declared_bytes.value_or(0), expected_bytes})) {
  if (declared_bytes > most_in_memory_) most_in_memory_ = 0;
  memory_ = Buffer(std::min(most_in_memory_, declared_bytes.value_or(first_guess_bytes)));
}

void BodyReceiver::append(std::span<const std::byte> bytes) {
  const std::uint64_t end = size_ + bytes.size();
  if (end > most_) {
    fail(Errc::limit_exceeded, "the response does not state its size, and exceeds {} bytes", most_);
  }
  if (end > most_in_memory_) {
    spill(bytes);
  } else {
    if (end > memory_.size()) {
      Buffer larger(std::min(2 * end, most_in_memory_));
      std::copy_n(memory_.data(), size_, larger.data());
      memory_ = std::move(larger);
    }
    std::copy(bytes.begin(), bytes.end(), memory_.data() + size_);
  }
  size_ = end;
}

void BodyReceiver::spill(std::span<const std::byte> bytes) {
  if (!file_.is_open()) {
    file_ = open_nameless_file();
    file_.write_at(0, memory_.span().first(size_));
    memory_ = {};
  }
  file_.write_at(size_, bytes);
}

Bytes BodyReceiver::finish() {
  if (file_.is_open()) return file_.map();
  memory_.truncate(size_);
  return std::move(memory_);
}

}  // namespace omnizarr::remote
