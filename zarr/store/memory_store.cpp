#include <map>
#include <mutex>

#include "core/buffer_pool.hpp"
#include "core/bytes.hpp"
#include "core/os/fork_guard.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/sorted_keys.hpp"

namespace omnizarr {
namespace {

class MemoryStore final : public Store {
 public:
  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& /*first*/) const override {
    require_key(key);
    const ForkSafeLock lock(mutex_);
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : found->second;
  }

  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    require_key(key);
    Bytes value = parts.size() == 1 ? to_keep(parts[0]) : join(parts);
    const ForkSafeLock lock(mutex_);
    if (!holds(key, options)) return false;
    values_[std::string(key)] = Blob::of(std::move(value), std::to_string(++puts_));
    return true;
  }

  bool erase(std::string_view key, const PutOptions& options) override {
    require_key(key);
    const ForkSafeLock lock(mutex_);
    if (!holds(key, options)) return false;
    values_.erase(std::string(key));
    return true;
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    require_prefix(prefix);
    for (const StoreEntry& entry : listing(prefix)) {
      if (!visit(entry)) return;
    }
  }

  StoreTraits traits() const override { return {.writable = true, .listable = true}; }

 private:
  bool holds(std::string_view key, const PutOptions& options) const {
    const auto found = values_.find(key);
    if (found == values_.end()) return !options.if_version;
    return !options.if_absent &&
           (!options.if_version || found->second->version() == *options.if_version);
  }

  std::vector<StoreEntry> listing(std::string_view prefix) const {
    const ForkSafeLock lock(mutex_);
    return entries_below(values_, prefix, [](const auto& value) { return value->size(); });
  }

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Blob>, std::less<>> values_;
  std::uint64_t puts_ = 0;
};

}  // namespace

std::shared_ptr<Store> memory_store() { return std::make_shared<MemoryStore>(); }

}  // namespace omnizarr
