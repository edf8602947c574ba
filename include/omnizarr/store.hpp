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

/// One version of a stored value. Any thread may call any member. Every read gives bytes of that
/// version; a store that can no longer supply it throws Errc::conflict, and the engine starts over.
class Blob {
 public:
  virtual ~Blob() = default;

  virtual std::uint64_t size() const = 0;
  /// Differs between any two values that the key holds in turn. Conditional puts compare it.
  virtual std::string version() const = 0;
  /// Fills `out` from `offset` on. The range must lie within size().
  virtual void read_into(std::uint64_t offset, std::span<std::byte> out) const = 0;
  /// The same, into bytes that own their memory. Override it to share memory that is already there.
  virtual Bytes read(std::uint64_t offset, std::uint64_t length) const;

  /// A blob over bytes in memory.
  static std::shared_ptr<Blob> of(Bytes bytes, std::string version = {});
};

/// What the caller of Store::open reads first, so that a remote store can fetch it in the request
/// that opens the value. It is only a hint.
struct FirstRead {
  enum class Part { whole, head, tail };
  Part part = Part::whole;
  std::uint64_t length = 0;  ///< Of the head or tail. It may exceed the value's size.
  std::uint64_t offset = 0;  ///< How many bytes are skipped ahead of a head.
};

struct PutOptions {
  /// Act only if the key holds this Blob::version().
  std::optional<std::string> if_version{};
  /// Act only if the key is absent.
  bool if_absent = false;
  /// Return only when the change would survive a power cut.
  bool durable = false;
};

/// A key, or a prefix of further keys, directly below a listed prefix.
struct StoreEntry {
  std::string name{};  ///< One segment, with no slash.
  bool is_prefix = false;
  std::uint64_t size = 0;  ///< Of a key's value.
};

/// What a store can do. Whatever later releases ask of stores is off until it is claimed here.
struct StoreTraits {
  bool writable = false;
  bool listable = false;
  /// How many requests are worth keeping in flight. 0 suits a store with no latency.
  unsigned concurrent_requests = 0;
};

/// A map from keys to bytes. A key is segments joined by "/", none of them empty, "." or "..". A
/// prefix is "" or a key followed by "/". Any thread may call any member, and failures are thrown
/// as Error. A read-only store overrides open() alone; any other says in traits() what it can do.
class Store {
 public:
  /// Returns whether to go on.
  using Visitor = std::function<bool(const StoreEntry&)>;

  virtual ~Store() = default;

  /// Null if the key is absent, and only then: any other trouble is thrown.
  virtual std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const = 0;

  /// Atomically replaces the value by `parts`, joined. Returns false, having changed nothing, if a
  /// condition does not hold. Parts may be borrowed, and then are valid only during the call.
  virtual bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options);
  /// Removes the key, if it is there. Returns false if a condition does not hold.
  virtual bool erase(std::string_view key, const PutOptions& options);
  /// Removes every key below `prefix`. By default it lists them and erases each.
  virtual void erase_prefix(std::string_view prefix);
  /// Visits what lies directly below `prefix`, in any order.
  virtual void list(std::string_view prefix, const Visitor& visit) const;
  /// Finishes what the store has held back, such as an archive's directory. Its owner calls it.
  virtual void flush() {}

  virtual StoreTraits traits() const { return {}; }
  /// The key as messages show it: a path or URL, free of secrets.
  virtual std::string describe(std::string_view key) const { return std::string(key); }

  /// The whole value, or nothing if the key is absent.
  std::optional<Bytes> get(std::string_view key) const;
  /// Replaces the value unconditionally.
  void set(std::string_view key, const Bytes& value);
};

/// A file per key below the folder `root`, which is made when first written to.
std::shared_ptr<Store> directory_store(const std::string& root);

/// A new, empty store in memory.
std::shared_ptr<Store> memory_store();

}  // namespace omnizarr
