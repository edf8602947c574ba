#include "zarr/remote/s3_store.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "core/error.hpp"
#include "zarr/remote/s3_listing.hpp"
#include "zarr/remote/s3_object.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/remote_store.hpp"

namespace omnizarr::remote {
namespace {

class S3Store final : public ObjectStore {
 public:
  S3Store(const Url& url, std::string root, const RemoteOptions& options, const Settings& settings,
          const Scheduler& scheduler)
      : client_(std::make_shared<S3Client>(url.host, options, settings)),
        root_(std::move(root)),
        named_folder_(url.prefix()),
        scheduler_(client_->settings().requests == 1
                       ? Scheduler()
                       : scheduler.widened(client_->settings().requests)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    require_key(key);
    return object_at(key).open(first);
  }

  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    require_key(key);
    return object_at(key).put(parts, options, scheduler_);
  }

  bool erase(std::string_view key, const PutOptions& options) override {
    require_key(key);
    return object_at(key).erase(options);
  }

  bool is_atomic(StoreChange change, std::string_view key) const override {
    return change == StoreChange::put ? object_at(key).can_edit()
                                      : object_at(key).erases_atomically();
  }

  void erase_prefix(std::string_view prefix) override {
    erase_where(std::string(prefix), [](std::string_view) { return true; });
  }

  void erase_where(const std::string& prefix, KeyTest is_unwanted) override {
    for_each_object(prefix, [&](const StoreEntry& entry) {
      // A server that tidies paths might take a name that is no key for one elsewhere.
      std::string_view name = entry.name;
      if (name.ends_with('/')) name.remove_suffix(1);  // The mark of a folder goes with the folder.
      if ((entry.name.empty() || is_key(name)) && !(prefix + entry.name).empty() &&
          is_unwanted(entry.name)) {
        object_at(prefix + entry.name).erase({});
      }
    });
  }

  void erase_empty_folders(const std::set<std::string>& prefixes) override {
    std::map<std::ptrdiff_t, std::vector<std::string>, std::greater<>> deepest_first;
    for (const std::string& prefix : prefixes)
      deepest_first[std::count(prefix.begin(), prefix.end(), '/')].push_back(prefix);
    for (const auto& level : deepest_first) {
      // A service without folders may refuse this, which does no harm.
      scheduler_.parallel_for(level.second.size(), [&](std::uint64_t item) {
        client_->send(object(level.second[item]), {}, {.method = "DELETE"});
      });
    }
  }

  void copy_where(const std::string& from, const std::string& to, KeyTest is_wanted) override {
    for_each_object(from, [&](const StoreEntry& entry) {
      if (!is_key(entry.name) || !is_wanted(entry.name)) return;
      object_at(to + entry.name).copy_from(object_at(from + entry.name), entry.size, scheduler_);
    });
  }

  void rehearse_copy(const std::string& key, const std::string& to) override {
    const S3Object trial = object_at(to + scratch_name("trial"));
    trial.require_if_absent();
    // Only a copy within the server depends on the size, and copy_from() can do without that.
    trial.copy_from(object_at(key), 0, scheduler_);
    trial.erase({});
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    list_below(prefix, Depth::one_level,
               [&](const StoreEntry& entry) { return !is_key(entry.name) || visit(entry); });
  }

  void list_all(std::string_view prefix, const Visitor& visit) const override {
    list_below(prefix, Depth::all,
               [&](const StoreEntry& entry) { return !is_key(entry.name) || visit(entry); });
  }

  unsigned concurrent_requests() const override { return client_->settings().requests; }

  StoreTraits traits() const override {
    if (listing_ == Listing::unknown) {
      listing_ = with_key("s3://" + client_->bucket() + "/" + named_folder_, [&] {
        return may_list(*client_, named_folder_) ? Listing::permitted : Listing::forbidden;
      });
    }
    return {.writable = true,
            .listable = listing_ == Listing::permitted,
            .concurrent_requests = concurrent_requests()};
  }

  std::string describe(std::string_view key) const override {
    return "s3://" + client_->bucket() + "/" + object(key);
  }

 private:
  enum class Listing { unknown, permitted, forbidden };

  std::string object(std::string_view key) const { return root_ + std::string(key); }

  S3Object object_at(std::string_view key) const { return {client_, object(key)}; }

  void list_below(std::string_view prefix, Depth depth,
                  FunctionRef<bool(const StoreEntry&)> visit) const {
    require_prefix(prefix);
    with_key(describe(prefix), [&] { list_objects(*client_, object(prefix), depth, visit); });
  }

  /// In parallel, and only once the listing is over, so that `action` may change the folder.
  void for_each_object(const std::string& prefix, FunctionRef<void(const StoreEntry&)> action) {
    std::vector<StoreEntry> entries;
    list_below(prefix, Depth::all, [&](const StoreEntry& entry) {
      entries.push_back(entry);
      return true;
    });
    scheduler_.parallel_for(entries.size(), [&](std::uint64_t item) { action(entries[item]); });
  }

  const std::shared_ptr<const S3Client> client_;
  const std::string root_;
  const std::string named_folder_;
  const Scheduler scheduler_;
  mutable std::atomic<Listing> listing_ = Listing::unknown;
};

}  // namespace

std::shared_ptr<Store> make_s3_store(const Url& url, const std::string& root,
                                     const RemoteOptions& options, const Settings& settings,
                                     const Scheduler& scheduler) {
  return std::make_shared<S3Store>(url, root, options, settings, scheduler);
}

}  // namespace omnizarr::remote
