// What a read asks of one array or shard: one selection, or the many of a batch.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "core/chunk_grid.hpp"
#include "core/picks.hpp"
#include "omnizarr/error.hpp"
#include "zarr/engine/delivery.hpp"

namespace omnizarr {

/// One selection, and where its elements go.
struct Demand {
  Region region;
  /// It has the region's shape, except along the axes of `picks`. A prefetch has no output.
  std::optional<Output> out{};
  Picks picks{};
  /// The number of the batch's request that this belongs to.
  std::size_t item = 0;

  /// The same demand, as the sharding codec sees it after a transpose.
  Demand permuted(const Dims& order) const;
};

/// The first error of each request of a batch. Several threads may use it at once.
class ItemErrors {
 public:
  explicit ItemErrors(std::vector<std::optional<Error>>& errors) : errors_(errors) {}

  void record(std::size_t item, const Error& error) {
    const std::lock_guard lock(mutex_);
    if (!errors_[item]) errors_[item] = error;
    has_any_ = true;
  }
  bool has_any() const { return has_any_; }
  bool has_failed(std::size_t item) {
    const std::lock_guard lock(mutex_);
    return errors_[item].has_value();
  }

 private:
  std::atomic<bool> has_any_ = false;
  std::mutex mutex_;
  std::vector<std::optional<Error>>& errors_;
};

/// A list of Demands of one rank. It stores them compactly, since a batch may have very many.
class Demands {
 public:
  /// If `errors` is null, the first error ends the whole read.
  explicit Demands(ItemErrors* errors = nullptr) : errors_(errors) {}
  explicit Demands(Demand only) { add(std::move(only)); }

  void add(Demand demand);
  std::size_t size() const { return entries_.size(); }
  Demand operator[](std::size_t number) const;
  ItemErrors* errors() const { return errors_; }

  /// The number of selected elements, and an upper bound on the chunks of `grid` that hold them.
  /// Both stop at 2^63 - 1.
  std::int64_t elements() const;
  std::uint64_t most_chunks(const ChunkGrid& grid, const Dims& bounds) const;

 private:
  struct Entry {
    Picks picks;
    std::size_t item;
    std::byte* data = nullptr;
    const DataType* type = nullptr;  ///< Null if there is no output.
    Cast cast = Cast::none;
    const StringSink* string_sink = nullptr;
    const RecordField* field = nullptr;
  };

  ItemErrors* errors_ = nullptr;
  std::size_t rank_ = 0;
  std::vector<Entry> entries_;
  /// For each entry and axis: the region's start, step and count, and the view's length and stride.
  std::vector<std::array<std::int64_t, 5>> axes_;
};

}  // namespace omnizarr
