#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/bytes.hpp"
#include "omnizarr/error.hpp"
#include "omnizarr/export.hpp"
#include "omnizarr/quirk.hpp"

namespace omnizarr {

/// One version of a stored value. Any thread may call any member. Every read returns bytes of that
/// version. If the store can no longer supply the version, the read throws Errc::conflict, and
/// omnizarr retries from the start.
class OMNIZARR_EXPORT Blob {
 public:
  virtual ~Blob() = default;

  virtual std::uint64_t size() const = 0;
  /// A token that differs between any two values that the key holds over time. Conditional puts
  /// compare it.
  virtual std::string version() const = 0;
  /// Fills `out` with the bytes that start at `offset`. The range must lie within size().
  virtual void read_into(std::uint64_t offset, std::span<std::byte> out) const = 0;
  /// Works like read_into(), but returns bytes that own their memory. Override it to share memory
  /// that already holds the value.
  virtual Bytes read(std::uint64_t offset, std::uint64_t length) const;

  /// Receives the bytes, or else the exception that read() would have thrown.
  using ReadCallback = std::function<void(Bytes, std::exception_ptr)>;
  /// Starts a read() without waiting for it. The result, `stop` and `done` work as in
  /// Store::start_open().
  virtual bool start_read(std::uint64_t /*offset*/, std::uint64_t /*length*/,
                          const std::stop_token& /*stop*/, const ReadCallback& /*done*/) const {
    return false;
  }

  /// Returns a blob backed by bytes in memory.
  static std::shared_ptr<Blob> of(Bytes bytes, std::string version = {});
};

/// The part of a value that the caller of Store::open will read first, so that a remote store can
/// fetch it in the request that opens the value. It is only a hint.
struct FirstRead {
  enum class Part { whole, head, tail };
  Part part = Part::whole;
  std::uint64_t length = 0;  ///< The length of the head or tail. It may exceed the value's size.
  std::uint64_t offset = 0;  ///< For Part::head, the number of bytes to skip first.
};

struct PutOptions {
  /// Make the change only if the key's current value has this Blob::version().
  std::optional<std::string> if_version{};
  /// Make the change only if the key is absent.
  bool if_absent = false;
  /// Return only when the change would survive a power cut.
  bool durable = false;
};

/// A key, or a prefix of further keys, below a listed prefix.
struct StoreEntry {
  std::string name{};  ///< Relative to the listed prefix, with no slash at its end.
  bool is_prefix = false;
  std::uint64_t size = 0;  ///< The size of the value, if the entry is a key.
  /// Whether the entry is a symbolic link to a folder, or was reached through one. omnizarr erases
  /// such a link, and not the keys behind it.
  bool is_link = false;
};

/// What a store can do.
struct StoreTraits {
  bool writable = false;
  bool listable = false;
  /// How many requests are worth keeping in flight. 0 suits a store with no latency.
  unsigned concurrent_requests = 0;
};

/// A change that may carry PutOptions::if_version.
enum class StoreChange { put, erase };

/// What is about to be staged; see Store::stage().
struct StagingOptions {
  enum class Content {
    keys,      ///< Any number of keys, over any length of time.
    metadata,  ///< Only the few metadata documents of one array or group.
    none,      ///< Nothing, so that publishing removes the array or group.
  };
  Content content = Content::keys;
  /// Take over unfinished work even if the store cannot tell whether its writer still runs.
  bool take_over = false;
  /// Return from Staging::publish() only when the change would survive a power cut.
  bool durable = false;
};

/// One replacement of all the keys below a prefix, which is called the destination. One thread at a
/// time may use it. Its destructor discards what has been staged and not published.
class OMNIZARR_EXPORT Staging {
 public:
  virtual ~Staging() = default;

  /// Returns the prefix below which the caller is to put the new keys, the top metadata document
  /// last. It is called once. If `replace` is false, the destination is empty, and the result may
  /// be the destination itself. Throws Errc::conflict if another writer is at work there.
  virtual std::string begin(bool replace) = 0;
  /// Makes the keys below `staged` the content of the destination. `staged` is the result of
  /// begin(), or a hidden prefix that the caller has filled beforehand and erases afterwards.
  virtual void publish(std::string_view staged) = 0;
};

/// A map from keys to bytes. A key consists of segments joined by "/", none of which is empty, "."
/// or "..". A prefix is "" or a key followed by "/". Any thread may call any member, and failures
/// are thrown as Error. A read-only store needs to override only open(); any other store declares
/// in traits() what it can do. To wrap another store, derive from ForwardingStore.
class OMNIZARR_EXPORT Store {
 public:
  /// A visitor returns true to continue the listing, and false to stop it.
  using Visitor = std::function<bool(const StoreEntry&)>;

  virtual ~Store() = default;

  /// Opens the key's value. Returns null only if the key is absent; any other failure throws.
  virtual std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const = 0;

  /// Atomically replaces the value with the concatenation of `parts`. Returns false, and changes
  /// nothing, if a condition in `options` does not hold. Parts may be borrowed (see Bytes::borrow),
  /// in which case they are valid only during the call.
  virtual bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options);
  /// Removes the key, if it exists. Returns false if a condition in `options` does not hold.
  virtual bool erase(std::string_view key, const PutOptions& options);
  /// Removes every key below `prefix`. By default it lists them and erases each.
  virtual void erase_prefix(std::string_view prefix);
  /// Visits the keys and prefixes directly below `prefix`, in any order.
  virtual void list(std::string_view prefix, const Visitor& visit) const;
  /// Writes out what the store has deferred, such as an archive's directory. The store's owner
  /// calls this function.
  virtual void flush() {}

  virtual StoreTraits traits() const { return {}; }
  /// Returns the key as it appears in messages: a path or URL that contains no secrets.
  virtual std::string describe(std::string_view key) const { return std::string(key); }

  // The default bodies of the next members suit any store. Override one if the store can do better.

  /// Visits every key below `prefix`, at any depth and in any order. It may visit prefixes too. By
  /// default it calls list() for each prefix that it finds.
  virtual void list_all(std::string_view prefix, const Visitor& visit) const;
  /// Prepares to create, replace or erase the array or group at `prefix`, and first finishes or
  /// clears what an interrupted writer has left there. The store must outlive the result.
  ///
  /// By default, a replacement is staged below a hidden prefix. Only when it is complete are the
  /// old keys erased, metadata first, and the new ones copied into place, metadata last.
  virtual std::unique_ptr<Staging> stage(std::string_view prefix, const StagingOptions& options);
  /// Returns a name for `prefix`, by which a write invalidates the caches of the process. Stores
  /// that reach the same keys should return the same name, and the name of a longer prefix must
  /// begin with it. By default it is describe("") followed by `prefix`.
  virtual std::string identity(std::string_view prefix) const;
  /// Returns StoreTraits::concurrent_requests. Override it if traits() has to send a request.
  virtual unsigned concurrent_requests() const { return traits().concurrent_requests; }
  /// Whether the store checks PutOptions::if_version and makes the change to `key` in one step.
  virtual bool is_atomic(StoreChange /*change*/, std::string_view /*key*/) const { return true; }
  /// If the keys are local files, returns the absolute path of the folder for `prefix`, with no
  /// slash at its end. omnizarr uses it to resolve symbolic links and to lock folders, and never to
  /// read or write a value.
  virtual std::optional<std::string> local_folder(std::string_view /*prefix*/) const {
    return std::nullopt;
  }
  /// Returns the quirks of the store itself, which every array and group in it reports. `id` must
  /// be that of a quirk that omnizarr knows. The `key` of "zip-top-folder" is the prefix below
  /// which the whole hierarchy lies.
  virtual std::vector<Quirk> quirks() const { return {}; }
  /// Checks the store's own records of the keys below `prefix`, for validation. Returns an error
  /// for each key whose record is damaged, with that key as Error::key().
  virtual std::vector<Error> faults(std::string_view /*prefix*/) const { return {}; }

  /// Receives what open() would have returned, or else the exception that it would have thrown.
  using OpenCallback = std::function<void(std::shared_ptr<Blob>, std::exception_ptr)>;
  /// Starts an open() without waiting for it, so that a request in flight takes no thread. Returns
  /// false if the store cannot, and omnizarr then calls open(). If it returns true, the store calls
  /// a copy of `done` exactly once, on any thread, and possibly before this function returns.
  /// `done` neither blocks nor throws, but may start another open, and the store must live until it
  /// is called. After a request to `stop`, the store should call it soon, with Errc::cancelled.
  /// omnizarr tries this function only if concurrent_requests() is not 0.
  virtual bool start_open(std::string_view /*key*/, const FirstRead& /*first*/,
                          const std::stop_token& /*stop*/, const OpenCallback& /*done*/) const {
    return false;
  }

  /// Receives what put() would have returned, or else the exception that it would have thrown.
  using PutCallback = std::function<void(bool, std::exception_ptr)>;
  /// Starts a put() without waiting for it. The result, `stop` and `done` work as in start_open().
  /// `parts` is valid until `done` is called. omnizarr tries this function only if
  /// is_asynchronous().
  virtual bool start_put(std::string_view /*key*/, std::span<const Bytes> /*parts*/,
                         const PutOptions& /*options*/, const std::stop_token& /*stop*/,
                         const PutCallback& /*done*/) {
    return false;
  }
  /// Whether start_open() usually returns true, and start_put() too if the store is writable.
  /// Writes, prefetches and Group::children() then use them, and no thread for each request.
  virtual bool is_asynchronous() const { return false; }

  /// Returns the whole value, or std::nullopt if the key is absent.
  std::optional<Bytes> get(std::string_view key) const;
  /// Replaces the value unconditionally.
  void set(std::string_view key, const Bytes& value);
};

/// A store that passes every call on to another store, including the calls that later releases add.
/// A subclass overrides those that it wants to log or change, and keeps the guarantees of the inner
/// store. Each call is passed on as it is, so list_all() does not call the subclass's list(). Only
/// start_open(), start_put() and is_asynchronous() are not passed on, since values would then
/// bypass the subclass's open() and put().
///
/// Every value passes through the subclass's put() and open(). But arrays and groups are published
/// and erased through stage(), so it is the inner store that moves staged values to their final
/// keys and erases the old ones. If the subclass must see or refuse each erasure, or if a stored
/// value depends on its key, override stage() to call Store::stage(), which copies and erases
/// through the subclass. To rename keys, derive from Store.
class OMNIZARR_EXPORT ForwardingStore : public Store {
 public:
  /// Throws Errc::invalid_argument if `inner` is null.
  explicit ForwardingStore(std::shared_ptr<Store> inner);

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override;
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override;
  bool erase(std::string_view key, const PutOptions& options) override;
  void erase_prefix(std::string_view prefix) override;
  void list(std::string_view prefix, const Visitor& visit) const override;
  void flush() override;
  StoreTraits traits() const override;
  std::string describe(std::string_view key) const override;
  void list_all(std::string_view prefix, const Visitor& visit) const override;
  std::unique_ptr<Staging> stage(std::string_view prefix, const StagingOptions& options) override;
  std::string identity(std::string_view prefix) const override;
  unsigned concurrent_requests() const override;
  bool is_atomic(StoreChange change, std::string_view key) const override;
  std::optional<std::string> local_folder(std::string_view prefix) const override;
  std::vector<Quirk> quirks() const override;
  std::vector<Error> faults(std::string_view prefix) const override;

 private:
  std::shared_ptr<Store> inner_;
};

/// Returns a store with one file per key below the folder `root`, which the first write creates.
OMNIZARR_EXPORT std::shared_ptr<Store> directory_store(const std::string& root);

/// A new, empty store in memory.
OMNIZARR_EXPORT std::shared_ptr<Store> memory_store();

}  // namespace omnizarr
