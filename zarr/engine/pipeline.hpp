// The fetch step for stores with latency, with no thread for a request in flight.
//
// Each stored chunk goes through steps: it is opened, its bytes or its shard index are fetched, and
// then each run of nearby inner chunks is. A step starts its requests and returns. When their
// answers have arrived, it runs again, on one of the threads that compute. A window limits the
// requests in flight and the answers that wait for a thread, and so the memory that they take.
// The pipelines that no caller waits for also share one limit on that memory, since there may be
// thousands. Each may always have one step under way, so none ever waits for another.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "zarr/engine/reader.hpp"

namespace omnizarr {

/// One thread at a time may use it.
class Pipeline {
 public:
  /// Whether a pipeline can do this read. It cannot foresee the requests within nested shards, and
  /// would need too much memory for huge chunks or lists.
  static bool can_read(const ArrayMetadata& array, const Demands& demands, const Job& job);
  /// Whether a caller that waits should use one. If not, it runs a widened loop, which needs no I/O
  /// thread, and shares its limit on memory with the loops around it.
  static bool is_worth_waiting_for(const ChunkSource& chunks, const Job& job);

  /// A caller that waits passes no `wake`, and calls run(). Any other calls advance() at first and
  /// after each call of `wake`, which may come from any thread and must not block or throw.
  explicit Pipeline(const std::stop_token& stop, std::function<void()> wake = nullptr);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// Once advance() has been called, it must have returned true or thrown.
  ~Pipeline();

  /// Adds a read for which can_read() holds. The arguments must outlive the pipeline.
  void add(const ArrayMetadata& array, const ChunkSource& chunks, const Demands& demands,
           const Job& job, const ReadCache* cache);

  /// Does all that can be done without waiting, and returns whether the reads are complete. After a
  /// failure or a stop request it delivers nothing more, and throws once no request is in flight.
  bool advance();
  void run();

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace omnizarr
