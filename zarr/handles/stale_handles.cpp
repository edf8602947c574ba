// Noticing that an array's metadata has changed since a handle read it.
#include <algorithm>
#include <chrono>

#include "core/os/fork_guard.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/open_node.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

/// A rectilinear axis that has been extended with its last length is still the same.
bool is_same_axis(const GridAxis& a, const GridAxis& b) {
  return std::ranges::equal(a.runs(), b.runs(), [](const auto& x, const auto& y) {
    return x.start == y.start && x.length == y.length;
  });
}

bool is_same_fill(const Fill& a, const Fill& b) {
  if (!a.is_usable() || !b.is_usable()) return a.is_usable() == b.is_usable();
  return a.is_stated() == b.is_stated() && a.bytes() == b.bytes();
}

}  // namespace

NodePtr find_again(const Node& known) {
  const Location& location = known.location();
  NodePtr node = is_zarr(known.format()) ? find_zarr_node(location, known.format(), false)
                                         : open_node(location, {.consolidated = false});
  if (!node && !known.is_array()) node = find_implicit_group(location, false);
  if (!node || node->is_array() != known.is_array()) {
    throw Error(Errc::not_found,
                known.is_array() ? "the array has been erased" : "the group has been erased",
                location.shown);
  }
  return node;
}

bool is_same_layout(const ArrayState& one, const ArrayState& other) {
  if (&one == &other) return true;
  const ArrayMetadata& a = one.metadata;
  const ArrayMetadata& b = other.metadata;
  return one.node->format() == other.node->format() && a.type() == b.type() &&
         std::ranges::equal(a.grid.axes, b.grid.axes, is_same_axis) &&
         a.keys.prefix == b.keys.prefix && a.keys.separator == b.keys.separator &&
         is_same_fill(a.fill(), b.fill()) && a.codecs->v3_text(0) == b.codecs->v3_text(0);
}

std::shared_ptr<const ArrayState> Array::Impl::stored_state() {
  // The text is the surer test, since a file's version can recur once the file has been closed.
  // Only a document that is costly to read is judged by its version.
  constexpr std::uint64_t largest_compared = std::uint64_t{64} << 10;
  Sighting seen = [&] {
    const ForkSafeLock lock(mutex_);
    return last_seen_;
  }();
  if (origin_ == ArrayOrigin::staged) return seen.state;
  const NodePtr known = seen.state->node;
  const Location& location = known->location();
  const std::string_view name = document_name(known->format(), true);
  const auto is_unchanged = [&] {
    const std::shared_ptr<Blob> blob = open_document(location, name, largest_compared);
    if (!blob) return false;
    const std::string version = blob->size() > largest_compared ? blob->version() : "";
    if (!version.empty() && version == seen.version) return true;
    const std::string document = known->document();
    if (blob->size() != document.size() || blob->read(0, blob->size()).text() != document)
      return false;
    seen.version = version;
    return true;
  };
  if (!with_key(location.show(name), [&] { return reread_on_conflict(is_unchanged); })) {
    seen = {state_of(find_again(*known)), ""};
  }
  const ForkSafeLock lock(mutex_);
  std::swap(last_seen_, seen);
  return last_seen_.state;
}

std::shared_ptr<const ArrayState> reloaded(Access::ArrayImpl& handle) {
  handle.writable_state();
  auto stored = handle.stored_state();
  if (stored != handle.state()) handle.set_state(stored);
  return stored;
}

void write_checked(Access::ArrayImpl& handle, const ArrayState& known,
                   FunctionRef<void(const ArrayState&)> write) {
  // A second check costs next to nothing in a call that takes this long.
  constexpr auto long_call = std::chrono::milliseconds(250);
  const auto require_same = [&](std::string_view otherwise) {
    auto stored = handle.stored_state();
    if (is_same_layout(known, *stored)) return stored;
    throw Error(Errc::conflict,
                fmt::format("the array has been replaced or converted {}", otherwise),
                known.node->location().shown);
  };
  const auto stored = require_same("since this handle read its metadata; call refresh()");
  const auto start = std::chrono::steady_clock::now();
  write(*stored);
  if (std::chrono::steady_clock::now() - start > long_call)
    require_same("during this write, so the new array may have chunks in the old encoding");
}

void refuse_reshaped(const Dims& known, const Dims& stored) {
  fail(Errc::conflict, "another writer has changed the shape from {} to {}", to_string(known),
       to_string(stored));
}

void Array::refresh() const {
  const std::lock_guard lock(impl_->editing());
  const NodePtr node = find_again(*impl_->state()->node);
  impl_->forget_creation();
  impl_->set_node(node);
}

}  // namespace omnizarr
