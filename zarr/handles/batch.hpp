// A batch of reads. The requests are grouped by array, and the engine plans each group as one read.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "omnizarr/read_many.hpp"

namespace omnizarr {

/// One thread at a time may use it.
class Batch {
 public:
  enum class OnError {
    record,  ///< An error fails only the requests that it concerns.
    raise,   ///< There is one request, and its error is thrown.
  };

  /// Checks the requests, and reads nothing yet. The arguments must outlive the batch.
  Batch(const std::vector<ReadRequest>& requests, const ReadOptions& options, OnError on_error);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  /// Reads all, and waits for the stores.
  void run();
  /// Does the same in steps, on the terms of Pipeline::advance(). Every call passes the same
  /// `wake`.
  bool advance(const std::function<void()>& wake);
  /// Whether advance() will have to wait for a store with latency after all.
  bool must_wait() const;

  /// One entry for each request.
  std::vector<std::optional<Error>> take_errors();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace omnizarr
