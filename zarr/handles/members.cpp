#include "zarr/handles/members.hpp"

#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>

#include "core/context.hpp"
#include "core/error.hpp"
#include "core/request_loop.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"

namespace omnizarr {
namespace {

/// Requests the document that `member` has if it is an array, or if it is a group.
void peek_at_member(RequestLoop& loop, const Location& member, Format format, bool as_array,
                    std::optional<bool>& is_array) {
  using Opened = std::shared_ptr<Blob>;
  const std::string_view name = document_name(format, as_array);
  const auto start = [&](const RequestLoop::Callback<Opened>& done) {
    return member.store->start_open(member.key(name), {FirstRead::Part::head, max_document_bytes},
                                    loop.stop(), done);
  };
  const auto judge = [&loop, member, format, as_array, name,
                      &is_array](RequestLoop::Answer<Opened>& answer) {
    try {
      const Opened blob = answer.take();
      if (!blob && format == Format::v2 && as_array)
        return peek_at_member(loop, member, format, false, is_array);
      if (blob && blob->size() <= max_document_bytes)
        is_array = is_array_document(member, format, as_array, blob->read(0, blob->size()));
    } catch (const Error& error) {
      // A store that has failed in spite of its retries is not asked again.
      const bool is_down = error.code() == Errc::io && error.detail() == ErrorDetail::none;
      if (is_down || error.code() == Errc::cancelled) throw at_key(error, member.show(name));
    }
  };
  loop.request<Opened>(
      start, [member, name] { return open_document(member, name); }, judge);
}

}  // namespace

std::vector<std::optional<bool>> peek_at_members(const Node& group, const Context& context,
                                                 const std::vector<std::string>& names) {
  std::vector<std::optional<bool>> are_arrays(names.size());
  const Location& location = group.location();
  const Scheduler& scheduler = Access::of(context).scheduler;
  const unsigned requests = location.store->concurrent_requests();
  if (requests == 0 || !location.store->is_asynchronous() || !RequestLoop::may_replace(scheduler) ||
      !reads_member_documents(group)) {
    return are_arrays;
  }
  RequestLoop loop(scheduler, requests);
  loop.run(names.size(), [&](std::uint64_t i) {
    peek_at_member(loop, location.child(names[i]), group.format(), true, are_arrays[i]);
  });
  return are_arrays;
}

void for_each_member(const Store& store, const Context& context, std::size_t count,
                     FunctionRef<void(std::size_t)> visit) {
  const unsigned requests = store.concurrent_requests();
  const Scheduler scheduler =
      requests != 0 ? Access::of(context).scheduler.widened(requests) : Scheduler();
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  scheduler.parallel_for(count, [&](std::size_t number) {
    if (const std::lock_guard lock(mutex); number > first_failed) return;
    try {
      visit(number);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (number > first_failed) return;
      first_failed = number;
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace omnizarr
