#include "core/buffer_pool.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <vector>

#include "core/os/fork_guard.hpp"
#include "core/os/limits.hpp"
#include "core/os/pages.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t smallest_pooled = std::size_t{64} << 10;
constexpr std::size_t always_kept_bytes = std::size_t{16} << 20;
constexpr std::size_t most_idle_blocks = 1024;

struct Allocation {
  void* memory = nullptr;
  std::size_t capacity = 0;
  /// The pointer that malloc returned, or null for mapped pages.
  void* unaligned = nullptr;
};

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// Huge blocks bypass malloc, which would keep freed ones in its arenas.
Allocation acquire_from_system(std::size_t size) {
  if (size > (std::size_t{1} << 60)) throw std::bad_alloc();
  // Some slack lets a block serve the next chunk too, whose encoded size differs a little.
  const std::size_t capacity = round_up(size, std::min(std::bit_floor(size) / 4, huge_page));
  if (capacity < huge_page) {
    // glibc's aligned_alloc may not reuse a freed block of the same size, and its heap then grows.
    std::size_t space = capacity + cache_line;
    void* const unaligned = std::malloc(space);
    if (unaligned == nullptr) throw std::bad_alloc();
    void* memory = unaligned;
    return {std::align(cache_line, capacity, memory, space), capacity, unaligned};
  }
  const std::span<std::byte> pages = map_pages(capacity);
  return {pages.data(), pages.size()};
}

void return_to_system(Allocation block) {
  if (block.capacity < huge_page) {
    std::free(block.unaligned);
  } else {
    unmap_pages({static_cast<std::byte*>(block.memory), block.capacity});
  }
}

class Pool {
 public:
  /// Never destroyed: buffers may be freed during static destruction.
  static Pool& instance() {
    static Pool* const pool = new Pool;
    return *pool;
  }

  Allocation acquire(std::size_t size) {
    Allocation outgrown;
    {
      const ForkGuard guard(ForkStage::buffer_pool);
      const std::lock_guard lock(mutex_);
      // The newest block is the likeliest to be in cache.
      for (std::size_t i = idle_.size(); i-- > 0;) {
        if (idle_[i].capacity >= size && idle_[i].capacity / 2 <= size) return take(i);
      }
      for (std::size_t i = 0; i < idle_.size() && outgrown.memory == nullptr; ++i) {
        if (idle_[i].capacity < size && idle_[i].capacity >= size / 2) outgrown = take(i);
      }
    }
    return_to_system(outgrown);
    return acquire_from_system(size);
  }

  void release(Allocation block) noexcept {
    const ForkGuard guard(ForkStage::buffer_pool);
    std::unique_lock lock(mutex_);
    if (idle_.size() == most_idle_blocks || (users_ == 0 && block.capacity > always_kept_bytes)) {
      lock.unlock();
      return_to_system(block);
      return;
    }
    idle_.push_back(block);
    idle_bytes_ += block.capacity;
    trim(lock);
  }

  void change_users(int change) noexcept {
    const ForkGuard guard(ForkStage::buffer_pool);
    std::unique_lock lock(mutex_);
    users_ += change;
    trim(lock);
  }

 private:
  Pool() { idle_.reserve(most_idle_blocks); }

  Allocation take(std::size_t position) {
    const Allocation block = idle_[position];
    idle_.erase(idle_.begin() + static_cast<std::ptrdiff_t>(position));
    idle_bytes_ -= block.capacity;
    return block;
  }

  void trim(std::unique_lock<std::mutex>& lock) {
    while (idle_bytes_ > always_kept_bytes && (users_ == 0 || idle_.size() > blocks_in_reuse_)) {
      const Allocation oldest = take(0);
      lock.unlock();
      return_to_system(oldest);
      lock.lock();
    }
  }

  const std::size_t blocks_in_reuse_ = std::size_t{3} * available_cores();
  std::mutex mutex_;
  std::vector<Allocation> idle_;
  std::size_t idle_bytes_ = 0;
  int users_ = 0;
};

struct ReturnToPool {
  Allocation block;
  void operator()(void* /*memory*/) const { Pool::instance().release(block); }
};

}  // namespace

std::shared_ptr<void> allocate_memory(std::size_t size) {
  if (size < smallest_pooled) {
    return {::operator new(size), [](void* memory) { ::operator delete(memory); }};
  }
  if (has_address_sanitizer) {
    constexpr std::align_val_t alignment{cache_line};
    void* const memory = ::operator new(size, alignment, std::nothrow);
    if (memory == nullptr) throw std::bad_alloc();
    return {memory, [](void* start) { ::operator delete(start, alignment); }};
  }
  const Allocation block = Pool::instance().acquire(size);
  return {block.memory, ReturnToPool{block}};
}

Bytes to_keep(const Bytes& bytes) {
  const auto* const pooled = std::get_deleter<ReturnToPool>(bytes.owner());
  // Another owner might be a Buffer, whose memory is filled again.
  const bool is_fit = pooled != nullptr && bytes.owner().use_count() == 1 &&
                      bytes.size() >= pooled->block.capacity / 4 * 3;
  return is_fit ? bytes : Bytes::copy_of(bytes.span());
}

BufferReuse::BufferReuse() { Pool::instance().change_users(1); }
BufferReuse::~BufferReuse() { Pool::instance().change_users(-1); }

}  // namespace omnizarr
