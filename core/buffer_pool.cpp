#include "core/buffer_pool.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <new>
#include <optional>
#include <vector>

#include "core/os/fork_guard.hpp"
#include "core/os/limits.hpp"
#include "core/os/pages.hpp"
#include "core/stripes.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t smallest_pooled = std::size_t{64} << 10;
constexpr std::size_t largest_block = std::size_t{1} << 60;
constexpr std::size_t always_kept_bytes = std::size_t{16} << 20;
constexpr std::size_t reused_blocks_per_core = 3;
/// So many of the smallest blocks make up `always_kept_bytes`.
constexpr std::size_t most_blocks_per_shelf = always_kept_bytes / smallest_pooled;

struct Allocation {
  void* memory = nullptr;
  std::size_t capacity = 0;
  /// The pointer that malloc returned, or null for mapped pages.
  void* unaligned = nullptr;
};

std::size_t round_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

/// Huge blocks bypass malloc, which would keep freed ones in its arenas.
Allocation acquire_from_system(std::size_t size) {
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

/// The idle blocks that some threads have freed. The public members can be read without the lock.
class alignas(cache_line) Shelf {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Shelf() { idle_.reserve(most_blocks_per_shelf); }

  /// Returns false if the shelf is full.
  bool put(Allocation block) noexcept {
    const Lock lock(mutex_);
    if (idle_.size() == most_blocks_per_shelf) return false;
    idle_.push_back({block, std::chrono::steady_clock::now()});
    publish(bytes + block.capacity);
    return true;
  }

  /// Takes the newest block whose capacity is from `least` to `most`, as the likeliest to be in the
  /// CPU's cache.
  std::optional<Allocation> take_newest(std::size_t least, std::size_t most) {
    if (bytes < least) return std::nullopt;
    const Lock lock(mutex_);
    for (std::size_t i = idle_.size(); i-- > 0;) {
      if (idle_[i].block.capacity >= least && idle_[i].block.capacity <= most) return take(i);
    }
    return std::nullopt;
  }

  std::optional<Allocation> take_oldest() noexcept {
    const Lock lock(mutex_);
    return idle_.empty() ? std::nullopt : std::optional(take(0));
  }

  std::atomic<std::size_t> bytes = 0;
  std::atomic<std::size_t> blocks = 0;
  /// When the oldest block was freed.
  std::atomic<Time> oldest = Time::max();
  /// The BufferReuse objects that this shelf's threads have made. Other threads read it often.
  alignas(cache_line) std::atomic<int> users = 0;

 private:
  struct Idle {
    Allocation block;
    Time since;
  };
  struct Lock {
    explicit Lock(std::mutex& mutex) : lock(mutex) {}
    const ForkGuard guard{ForkStage::buffer_pool};
    const std::lock_guard<std::mutex> lock;
  };

  Allocation take(std::size_t position) {
    const Allocation block = idle_[position].block;
    idle_.erase(idle_.begin() + static_cast<std::ptrdiff_t>(position));
    publish(bytes - block.capacity);
    return block;
  }

  void publish(std::size_t new_bytes) {
    bytes = new_bytes;
    blocks = idle_.size();
    oldest = idle_.empty() ? Time::max() : idle_.front().since;
  }

  alignas(cache_line) std::mutex mutex_;
  std::vector<Idle> idle_;
};

/// Has a shelf for each core. A thread that frees and takes the same few blocks, chunk after chunk,
/// changes only its own shelf. It turns to the others only in place of asking the system for
/// memory, or when it has more than its share.
class Pool {
 public:
  /// Never destroyed: buffers may be freed during static destruction.
  static Pool& instance() {
    static Pool* const pool = new Pool;
    return *pool;
  }

  std::size_t own_shelf() const { return own_stripe() % shelves_.size(); }

  Allocation acquire(std::size_t size) {
    if (size > largest_block) throw std::bad_alloc();
    if (const auto fitting = take_from_any(size, 2 * size + 1)) return *fitting;
    if (const auto outgrown = take_from_any(size / 2, size - 1)) return_to_system(*outgrown);
    return acquire_from_system(size);
  }

  void release(Allocation block) noexcept {
    Shelf& shelf = shelves_[own_shelf()];
    if ((block.capacity > always_kept_bytes && !has_users()) || !shelf.put(block))
      return return_to_system(block);
    if (shelf.blocks > reused_blocks_per_core || !has_users()) trim();
  }

  void add_user(std::size_t shelf) { ++shelves_[shelf].users; }
  void remove_user(std::size_t shelf) noexcept {
    --shelves_[shelf].users;
    if (!has_users()) trim();
  }

 private:
  std::optional<Allocation> take_from_any(std::size_t least, std::size_t most) {
    for (std::size_t i = 0, own = own_shelf(); i < shelves_.size(); ++i) {
      if (auto block = shelves_[(own + i) % shelves_.size()].take_newest(least, most)) return block;
    }
    return std::nullopt;
  }

  bool has_users() const {
    return shelves_[own_shelf()].users != 0 ||
           std::ranges::any_of(shelves_, [](const Shelf& shelf) { return shelf.users != 0; });
  }

  /// Returns the oldest blocks of all shelves to the system, until the rest are within the limits.
  void trim() noexcept {
    for (;;) {
      std::size_t bytes = 0;
      std::size_t blocks = 0;
      Shelf* oldest = &shelves_.front();
      for (Shelf& shelf : shelves_) {
        bytes += shelf.bytes;
        blocks += shelf.blocks;
        if (shelf.oldest.load() < oldest->oldest.load()) oldest = &shelf;
      }
      if (bytes <= always_kept_bytes || (blocks <= blocks_in_reuse_ && has_users())) return;
      if (const auto block = oldest->take_oldest()) return_to_system(*block);
    }
  }

  const std::size_t blocks_in_reuse_ = reused_blocks_per_core * available_cores();
  std::vector<Shelf> shelves_ =
      std::vector<Shelf>(std::min<std::size_t>(available_cores(), stripe_count));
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

BufferReuse::BufferReuse() : shelf_(Pool::instance().own_shelf()) {
  Pool::instance().add_user(shelf_);
}
BufferReuse::~BufferReuse() { Pool::instance().remove_user(shelf_); }

}  // namespace omnizarr
