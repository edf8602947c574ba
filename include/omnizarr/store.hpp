#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "omnizarr/bytes.hpp"

namespace omnizarr {

/// One version of a stored value. Any thread may call any member. Every read returns bytes of that
/// version. If the store can no longer supply the version, the read throws Errc::conflict, and
/// omnizarr retries from the start.
class Blob {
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

/// A key, or a prefix of further keys, directly below a listed prefix.
struct StoreEntry {
  std::string name{};  ///< One segment, with no slash.
  bool is_prefix = false;
  std::uint64_t size = 0;  ///< The size of the value, if the entry is a key.
};

/// What a store can do. Any capability that a later release adds is off until the store declares it
/// here.
struct StoreTraits {
  bool writable = false;
  bool listable = false;
  /// How many requests are worth keeping in flight. 0 suits a store with no latency.
  unsigned concurrent_requests = 0;
};

/// A map from keys to bytes. A key consists of segments joined by "/", none of which is empty, "."
/// or "..". A prefix is "" or a key followed by "/". Any thread may call any member, and failures
/// are thrown as Error. A read-only store needs to override only open(); any other store declares
/// in traits() what it can do.
class Store {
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

  /// Returns the whole value, or std::nullopt if the key is absent.
  std::optional<Bytes> get(std::string_view key) const;
  /// Replaces the value unconditionally.
  void set(std::string_view key, const Bytes& value);
};

/// Returns a store with one file per key below the folder `root`, which the first write creates.
std::shared_ptr<Store> directory_store(const std::string& root);

/// A new, empty store in memory.
std::shared_ptr<Store> memory_store();

}  // namespace omnizarr
