#include "zarr/engine/chunk_write.hpp"

#include <mutex>
#include <utility>

#include "core/request_loop.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {

ChunkWrite::ChunkWrite(const KeyedChunks& chunks, const Dims& index, bool needs_old,
                       bool keeps_overhang, const WriteJob& job)
    : chunks_(chunks),
      job_(job),
      place_(chunks.place_of(index)),
      keeps_overhang_(keeps_overhang),
      index_(index),
      needs_old_(needs_old) {}

Parts ChunkWrite::encode_opened(const StoredChunk& old) {
  if (keeps_overhang_ && old.blob) chunks_.has_edge_chunks = true;
  return encode(old);
}

void ChunkWrite::store() {
  const auto attempt = [&] {
    job_.check_stop();
    if (is_unconditional()) return chunks_.store(index_, encode({}), nullptr);
    if (expects_absence()) {
      const StoredChunk absent;
      const Parts parts = encode(absent);
      if (!parts.empty() && chunks_.store(index_, parts, &absent)) return true;
    }
    const StoredChunk old = chunks_.open(index_, {}, job_.quirks);
    return chunks_.store(index_, encode_opened(old), &old);
  };
  job_.keep_lease();
  with_key(place_, [&] { retry_until_won(place_, attempt); });
  finish();
}

/// One attempt of store(), in the steps of a RequestLoop.
class ChunkWrite::Flight : public std::enable_shared_from_this<Flight> {
 public:
  Flight(Pointer write, RequestLoop& loop, FunctionRef<void(const Pointer&)> on_lost_race)
      : write_(std::move(write)), loop_(loop), on_lost_race_(on_lost_race) {}

  void begin() {
    write_->job_.keep_lease();
    run_step([&] {
      write_->job_.check_stop();
      if (write_->is_unconditional()) return put(write_->encode(old_), nullptr);
      Parts parts = write_->expects_absence() ? write_->encode(old_) : Parts();
      parts.empty() ? open() : put(std::move(parts), &old_);
    });
  }

 private:
  void run_step(FunctionRef<void()> step) const {
    try {
      with_key(write_->place_, step);
    } catch (const Error& error) {
      if (error.code() != Errc::conflict) throw;
      on_lost_race_(write_);
    }
  }

  void open() {
    has_opened_ = true;
    parts_.clear();
    const ChunkWrite& write = *write_;
    loop_.request<StoredChunk>(
        [&](const RequestLoop::Callback<StoredChunk>& done) {
          return write.chunks_.start_open(write.index_, {}, write.job_.quirks, loop_.stop(), done);
        },
        [&write] { return write.chunks_.open(write.index_, {}, write.job_.quirks); },
        [this, self = shared_from_this()](RequestLoop::Answer<StoredChunk>& opened) {
          run_step([&] {
            old_ = opened.take();
            write_->job_.check_stop();
            put(write_->encode_opened(old_), &old_);
          });
        });
  }

  void put(Parts parts, const StoredChunk* expected) {
    parts_ = std::move(parts);
    const ChunkWrite& write = *write_;
    loop_.request<bool>(
        [&](const RequestLoop::Callback<bool>& done) {
          return write.chunks_.start_store(write.index_, parts_, expected, loop_.stop(), done);
        },
        [this, &write, expected] { return write.chunks_.store(write.index_, parts_, expected); },
        [this, self = shared_from_this()](RequestLoop::Answer<bool>& is_stored) {
          run_step([&] {
            if (is_stored.take()) return write_->finish();
            has_opened_ ? on_lost_race_(write_) : open();
          });
        });
  }

  const Pointer write_;
  RequestLoop& loop_;
  const FunctionRef<void(const Pointer&)> on_lost_race_;
  /// It stands for an absent chunk until the chunk has been opened.
  StoredChunk old_;
  bool has_opened_ = false;
  Parts parts_;
};

std::vector<ChunkWrite::Pointer> ChunkWrite::store_in_flight(
    std::uint64_t count, std::uint64_t window, const Scheduler& scheduler,
    FunctionRef<Pointer(std::uint64_t)> make) {
  std::mutex mutex;
  std::vector<Pointer> lost;
  const auto note_lost = [&](const Pointer& write) {
    const std::lock_guard lock(mutex);
    lost.push_back(write);
  };
  RequestLoop loop(scheduler, window);
  loop.run(count, [&](std::uint64_t number) {
    std::make_shared<Flight>(make(number), loop, note_lost)->begin();
  });
  return lost;
}

}  // namespace omnizarr
