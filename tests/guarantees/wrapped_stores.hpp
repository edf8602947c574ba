// Wrappers that a user might put around a store. Both scramble every value, so a value that
// bypasses the wrapper cannot be read back.
#pragma once

#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "omnizarr/omnizarr.hpp"

namespace omnizarr::testing {

inline Bytes scrambled(std::span<const Bytes> parts) {
  std::string text;
  for (const Bytes& part : parts) text += part.text();
  for (char& byte : text) byte = static_cast<char>(byte ^ 0x5a);
  return Bytes(std::move(text));
}

inline std::shared_ptr<Blob> unscrambled(const std::shared_ptr<Blob>& blob) {
  if (!blob) return nullptr;
  const Bytes stored = blob->read(0, blob->size());
  return Blob::of(scrambled({&stored, 1}), blob->version());
}

/// Runs ahead of each call that a wrapper passes on, and may throw.
using BeforeCall = std::function<void()>;

class ForwardingWrapper final : public ForwardingStore {
 public:
  ForwardingWrapper(std::shared_ptr<Store> inner, BeforeCall before)
      : ForwardingStore(std::move(inner)), before_(std::move(before)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    before_();
    return unscrambled(ForwardingStore::open(key, first));
  }
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    before_();
    const Bytes value = scrambled(parts);
    return ForwardingStore::put(key, {&value, 1}, options);
  }

 private:
  const BeforeCall before_;
};

/// Has only the functions of release 0.1.0, and also puts "in/" ahead of each key.
class ReleasedWrapper final : public Store {
 public:
  ReleasedWrapper(std::shared_ptr<Store> inner, BeforeCall before)
      : inner_(std::move(inner)), before_(std::move(before)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    return unscrambled(inner_->open(inner_key(key), first));
  }
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    const Bytes value = scrambled(parts);
    return inner_->put(inner_key(key), {&value, 1}, options);
  }
  bool erase(std::string_view key, const PutOptions& options) override {
    return inner_->erase(inner_key(key), options);
  }
  void erase_prefix(std::string_view prefix) override { inner_->erase_prefix(inner_key(prefix)); }
  void list(std::string_view prefix, const Visitor& visit) const override {
    inner_->list(inner_key(prefix), visit);
  }
  void flush() override { inner_->flush(); }
  StoreTraits traits() const override { return inner_->traits(); }
  std::string describe(std::string_view key) const override {
    return inner_->describe("in/" + std::string(key));
  }

 private:
  std::string inner_key(std::string_view key) const {
    before_();
    return "in/" + std::string(key);
  }

  const std::shared_ptr<Store> inner_;
  const BeforeCall before_;
};

/// `kind` is "forwarding" or "released".
inline std::shared_ptr<Store> wrapped(
    const std::string& kind, std::shared_ptr<Store> inner, BeforeCall before = [] {}) {
  if (kind == "released")
    return std::make_shared<ReleasedWrapper>(std::move(inner), std::move(before));
  return std::make_shared<ForwardingWrapper>(std::move(inner), std::move(before));
}

/// Creates or replaces an array of eight int32 that count from `first`. It has its values by the
/// time that it appears. Chunks of the "old" array lie in folders that those of any other replace.
inline void publish_counting(const std::shared_ptr<Store>& store, const std::string& path,
                             std::int32_t first) {
  const bool is_old = first == 1;
  const ArrayOptions options{.shape = is_old ? Shape{2, 4} : Shape{8},
                             .data_type = DataType::of<std::int32_t>(),
                             .chunks = is_old ? Shape{1, 4} : Shape{4},
                             .overwrite = true,
                             .context = Context({.threads = 1})};
  std::vector<std::int32_t> values(8);
  std::iota(values.begin(), values.end(), first);
  build_array(store, path, options,
              [&](const Array& array) { array.write({}, std::span(values)); });
}

}  // namespace omnizarr::testing
