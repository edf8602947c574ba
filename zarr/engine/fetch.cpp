#include "zarr/engine/fetch.hpp"

#include <atomic>

#include "core/blob.hpp"
#include "zarr/engine/read_cache.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

/// Adds up the bytes read from a blob, and updates the shared counter only once, at the end.
class CountingBlob final : public Blob {
 public:
  CountingBlob(const Blob* blob, Counters* counters) : blob_(blob), counters_(counters) {}
  ~CountingBlob() override {
    if (counters_ != nullptr && blob_ != nullptr) counters_->bytes_fetched.add(fetched_);
  }

  std::uint64_t size() const override { return blob_->size(); }
  std::string version() const override { return blob_->version(); }
  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    blob_->read_into(offset, out);
    fetched_ += out.size();
  }
  Bytes read(std::uint64_t offset, std::uint64_t length) const override {
    Bytes bytes = blob_->read(offset, length);
    fetched_ += length;
    return bytes;
  }

 private:
  const Blob* blob_;
  Counters* counters_;
  mutable std::atomic<std::uint64_t> fetched_ = 0;
};

void fetch_and_read(PlannedChunk& wanted, const ChunkSource& chunks, const Job& job,
                    const ReadCache* cache) {
  const auto read = [&](const BlobPtr& blob, std::string_view place, const CodecChain* codecs,
                        const CachedParts* cached) { wanted.read(blob, place, codecs, cached); };
  job.check_stop();
  if (!wanted.is_needed()) return;
  if ((cache != nullptr && cache->visit(wanted.index(), read)) || wanted.is_prefetch()) return;
  const FirstRead first = job.has_latency ? wanted.first_read() : FirstRead();
  reread_on_conflict([&] {
    job.check_stop();
    const StoredChunk stored = chunks.open(wanted.index(), first, job.quirks);
    const CountingBlob counting(stored.blob.get(), job.counters);
    read(stored.blob ? borrowed(counting) : nullptr, stored.place, stored.codecs, nullptr);
  });
}

}  // namespace

void run_plan(const ArrayMetadata& array, const ChunkSource& chunks, const ReadPlan& plan,
              const Job& job, const ReadCache* cache, std::uint64_t first) {
  job.scheduler.parallel_for(plan.size() - first, [&](std::uint64_t number) {
    PlannedChunk wanted(array, plan, first + number, job, cache != nullptr);
    try {
      fetch_and_read(wanted, chunks, job, cache);
    } catch (const Error& error) {
      if (!wanted.absorb(error)) throw;
    }
  });
}

}  // namespace omnizarr
