#include "omnizarr/async.hpp"

#include "zarr/handles/batch.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/handles/operation.hpp"

namespace omnizarr {
namespace {

std::shared_ptr<Executor> executor_of(const Array& array) {
  return Access::of(Access::of(array).options.context).options.executor;
}

/// A batch with the arguments that it refers to.
struct OwnedBatch {
  OwnedBatch(std::vector<ReadRequest> reads, ReadOptions given, Batch::OnError on_error)
      : requests(std::move(reads)), options(std::move(given)), batch(requests, options, on_error) {}

  const std::vector<ReadRequest> requests;
  const ReadOptions options;
  Batch batch;
};

/// `errors` is null for a single read.
Operation start_batch(std::vector<ReadRequest> requests, std::vector<std::optional<Error>>* errors,
                      ReadOptions options) {
  const auto operation = std::make_shared<Access::OperationImpl>(options.stop);
  options.stop = operation->stop_token();
  const std::shared_ptr<Executor> executor =
      requests.empty() ? nullptr : executor_of(requests[0].array);
  std::shared_ptr<OwnedBatch> owned;
  try {
    owned = std::make_shared<OwnedBatch>(
        std::move(requests), std::move(options),
        errors != nullptr ? Batch::OnError::record : Batch::OnError::raise);
  } catch (const Error& error) {
    operation->start([error]() -> bool { throw Error(error); }, executor, false);
    return Access::handle(operation);
  }
  // The step keeps the operation alive until no request is in flight, with or without a handle.
  const std::function<void()> wake = [operation] { operation->wake(); };
  const bool waits = owned->batch.must_wait();
  auto step = [reads = std::move(owned), errors, wake] {
    if (!reads->batch.advance(wake)) return false;
    require_no_stop(reads->options.stop);
    if (errors != nullptr) *errors = reads->batch.take_errors();
    return true;
  };
  operation->start(std::move(step), executor, waits);
  return Access::handle(operation);
}

}  // namespace

Operation start_read(const Array& array, const Selection& selection, const ArrayView& out,
                     const ReadOptions& options) {
  return start_batch({ReadRequest{array, selection, out}}, nullptr, options);
}

Operation start_read_batch(std::vector<ReadRequest> requests,
                           std::vector<std::optional<Error>>& errors, const ReadOptions& options) {
  return start_batch(std::move(requests), &errors, options);
}

Operation start_write(const Array& array, const Selection& selection, const ConstArrayView& values,
                      const WriteOptions& options) {
  const auto operation = std::make_shared<Access::OperationImpl>(options.stop);
  WriteOptions own = options;
  own.stop = operation->stop_token();
  auto step = [array, selection, values, own] {
    require_no_stop(own.stop);
    array.write(selection, values, own);
    return true;
  };
  operation->start(std::move(step), executor_of(array),
                   Access::of(array).state()->chunks->concurrent_requests() != 0);
  return Access::handle(operation);
}

}  // namespace omnizarr
