#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "omnizarr/array.hpp"
#include "omnizarr/error.hpp"
#include "omnizarr/export.hpp"
#include "omnizarr/read_many.hpp"

namespace omnizarr {

/// A read or write that runs in the background. It uses the caller's memory until it is done, and
/// never afterwards. It is done at the latest when cancel() or the destructor returns, so declare
/// an Operation after the memory that it uses. It keeps its arrays alive.
///
/// It can be moved, not copied. Any thread may call any const member. In a forked child, an
/// operation of the parent counts as cancelled, and its callbacks are not called.
class OMNIZARR_EXPORT Operation {
 public:
  /// Receives the error, or nothing after a success. A failure that is not an Error, such as
  /// std::bad_alloc, arrives as Errc::io. A callback must not throw.
  using Callback = std::function<void(const std::optional<Error>&)>;

  /// Makes an operation that counts as having succeeded. A moved-from operation is in the same
  /// state.
  Operation() = default;
  Operation(Operation&& other) noexcept = default;
  /// Cancels the operation that it replaces.
  Operation& operator=(Operation&& other) noexcept;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  /// Calls cancel().
  ~Operation();

  /// Whether it has succeeded, failed or been cancelled.
  bool is_done() const;
  /// Waits until it is done and its callbacks have returned, and then throws its error, if it has
  /// one. The calling thread helps with the work meanwhile.
  void wait() const;
  /// Waits for at most `timeout`, and returns is_done(). Call wait() then for the outcome.
  bool wait_for(std::chrono::nanoseconds timeout) const;
  /// Ends the operation with Errc::cancelled, unless it is done. The call waits for the chunks that
  /// are being decoded or encoded, and for the callbacks. It does not wait for a server. From a
  /// progress callback, request a stop through the options instead.
  void cancel() const noexcept;
  /// Calls `callback` once, when the operation is done: at once if it is, and otherwise on the
  /// thread that ends it, which may be one that waits for it or cancels it. The callback may start,
  /// wait for or destroy any operation, but none of those calls waits for another callback.
  void on_done(Callback callback) const;

 private:
  friend struct Access;
  class OMNIZARR_NO_EXPORT Impl;
  explicit Operation(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

// These functions return without waiting for a store. Every Error, even one for an invalid
// argument, arrives through the Operation. The work runs on the Context's Executor, or else on
// omnizarr's threads. Since no caller waits to do the work, these functions may start threads, such
// as the I/O thread, even if the Context has one thread or an Executor.

/// Starts Array::read_into(). After an error, the contents of `out` are unspecified.
[[nodiscard]] OMNIZARR_EXPORT Operation start_read(const Array& array, const Selection& selection,
                                                   const ArrayView& out,
                                                   const ReadOptions& options = {});

/// Starts read_batch_into(). If the operation succeeds, `errors` has received that function's
/// result. Like the views, it is in use until the operation is done.
[[nodiscard]] OMNIZARR_EXPORT Operation start_read_batch(std::vector<ReadRequest> requests,
                                                         std::vector<std::optional<Error>>& errors,
                                                         const ReadOptions& options = {});

/// Starts Array::write(). Operations run in any order, so wait for a write before you start another
/// of the same elements. If it is cancelled, some chunks may be new and some old.
[[nodiscard]] OMNIZARR_EXPORT Operation start_write(const Array& array, const Selection& selection,
                                                    const ConstArrayView& values,
                                                    const WriteOptions& options = {});

}  // namespace omnizarr
