// For tests and benchmarks: a store that counts the requests for chunks, and can hold them up.
#pragma once

#include <atomic>
#include <functional>

#include "omnizarr/store.hpp"

namespace omnizarr::testing {

class WatchedStore final : public Store {
 public:
  explicit WatchedStore(unsigned concurrent_requests = 0,
                        std::shared_ptr<Store> inner = memory_store())
      : inner_(std::move(inner)), concurrent_requests_(concurrent_requests) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    std::shared_ptr<Blob> blob = inner_->open(key, first);
    if (!is_chunk(key)) return blob;
    ++opens;
    if (after_open) after_open(key);
    return blob;
  }
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    if (is_chunk(key)) ++puts;
    if (is_chunk(key) && before_put) before_put(key);
    return inner_->put(key, parts, options);
  }
  bool erase(std::string_view key, const PutOptions& options) override {
    return inner_->erase(key, options);
  }
  void list(std::string_view prefix, const Visitor& visit) const override {
    inner_->list(prefix, visit);
  }
  StoreTraits traits() const override { return {true, true, concurrent_requests_}; }

  mutable std::atomic<int> opens = 0;
  std::atomic<int> puts = 0;
  std::function<void(std::string_view key)> after_open;
  std::function<void(std::string_view key)> before_put;

 private:
  /// In Zarr v3, with the default keys.
  static bool is_chunk(std::string_view key) {
    return key.starts_with("c/") || key.find("/c/") != std::string_view::npos;
  }

  const std::shared_ptr<Store> inner_;
  const unsigned concurrent_requests_;
};

}  // namespace omnizarr::testing
