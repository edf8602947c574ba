// The value is the owner's name, its kind and a count of its puts, with spaces in between. An empty
// value is a lease that has been released in a store that cannot erase.
#include "zarr/store/lease.hpp"

#include "core/error.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

constexpr std::string_view open_ended_kind = " open-ended ";

struct StoredLease {
  std::shared_ptr<Blob> blob;
  std::string value;

  std::string_view owner() const { return std::string_view(value).substr(0, value.find(' ')); }
};

StoredLease read_lease(const Store& store, const std::string& key) {
  constexpr std::uint64_t longest_value = 256;
  for (;;) {
    StoredLease lease{store.open(key, {FirstRead::Part::head, longest_value}), ""};
    if (!lease.blob) return lease;
    try {
      lease.value = lease.blob->read(0, std::min(lease.blob->size(), longest_value)).text();
      return lease;
    } catch (const Error& error) {
      if (error.code() != Errc::conflict) throw;
    }
  }
}

}  // namespace

Lease::Lease(Location folder, LeaseOptions options)
    : folder_(std::move(folder)), key_(folder_.key(lease_name)), options_(std::move(options)) {
  with_key(folder_.shown, [&] { acquire(); });
}

Lease::~Lease() {
  if (owner_.is_inherited()) return;
  try {
    keep();
    release();
  } catch (const std::exception&) {
    // The lease is another's by now, or else the next one who wants it takes over.
  }
}

void Lease::acquire() {
  if (replace(nullptr)) return;
  std::string watched;
  Clock::time_point since;
  for (Backoff backoff;; backoff.pause()) {
    if (options_.stop.stop_requested()) fail(Errc::cancelled, "a stop was requested");
    const StoredLease found = read_lease(*folder_.store, key_);
    // A put can succeed and yet report a failed condition, if its request was sent twice.
    if (found.owner() == owner_.name()) return;
    if (std::exchange(watched, found.value) != found.value) since = Clock::now();
    const LockOwner::State state =
        found.value.empty() ? LockOwner::State::dead : LockOwner::state_of(found.owner());
    const bool has_expired = Clock::now() - since > options_.term;
    if (state == LockOwner::State::alive) {
      if (found.value.find(open_ended_kind) != std::string::npos)
        fail(Errc::conflict, "a buffered writer has appended to it, and has not yet flushed");
      if (has_expired)
        fail(Errc::conflict, "another writer is changing its shape, and makes no progress");
    } else if ((state == LockOwner::State::dead || has_expired) && replace(found.blob)) {
      return;
    }
  }
}

bool Lease::replace(const std::shared_ptr<Blob>& current) {
  const Bytes value(fmt::format("{}{}{}\n", owner_.name(),
                                options_.is_open_ended ? open_ended_kind : " one-call ", ++puts_));
  const Clock::time_point sent = Clock::now();
  const PutOptions condition{current ? std::optional(current->version()) : std::nullopt, !current,
                             options_.durable};
  if (!folder_.store->put(key_, {&value, 1}, condition)) return false;
  renewed_ = sent;
  return true;
}

void Lease::keep() {
  if (owner_.is_inherited()) return;
  const std::lock_guard lock(mutex_);
  while (Clock::now() - renewed_ > options_.term / 6) {
    const StoredLease found = read_lease(*folder_.store, key_);
    if (found.owner() != owner_.name()) {
      throw Error(Errc::conflict, "another writer has taken over while this one was idle",
                  folder_.shown);
    }
    if (replace(found.blob)) return;
  }
}

void Lease::release() const {
  try {
    folder_.store->erase(key_, {.durable = options_.durable});
  } catch (const Error&) {
    const StoredLease found = read_lease(*folder_.store, key_);
    if (found.owner() == owner_.name())
      folder_.store->put(key_, {},
                         {.if_version = found.blob->version(), .durable = options_.durable});
  }
}

}  // namespace omnizarr
