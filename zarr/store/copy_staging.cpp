#include "zarr/store/copy_staging.hpp"

#include <algorithm>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/location.hpp"
#include "zarr/store/lock_owner.hpp"

namespace omnizarr {
namespace {

/// Its value is the name of a LockOwner, a space, and the staging folder's prefix within the work
/// folder. The prefix is empty for a node that is built in its final place.
constexpr std::string_view writer_name = "writer";
/// How the name of a staging folder begins, unless the folder is the caller's own.
constexpr std::string_view own_folder_stem = "staged-";

std::string work_prefix_of(std::string_view prefix) {
  return fmt::format("{}{}/", prefix, work_folder_name);
}

/// Keys are copied in this order, and erased in the opposite one, so that no node opens without its
/// chunks and attributes.
enum class KeyRank { data, document, top_document };

KeyRank rank_of_key(std::string_view key) {
  const std::string_view name = key.substr(key.rfind('/') + 1);
  if (!is_document_name(name) || name == v2_attributes_name) return KeyRank::data;
  return is_node_document_name(key) ? KeyRank::top_document : KeyRank::document;
}

class CopyStaging final : public Staging {
 public:
  CopyStaging(Store& store, std::string_view prefix, const StagingOptions& options,
              SwapSupport support)
      : store_(store),
        prefix_(prefix),
        work_(work_prefix_of(prefix)),
        writer_key_(work_ + std::string(writer_name)),
        record_key_(work_ + std::string(record_name)),
        options_(options),
        support_(std::move(support)) {
    recover();
  }
  CopyStaging(const CopyStaging&) = delete;
  CopyStaging& operator=(const CopyStaging&) = delete;

  ~CopyStaging() override {
    if (!folder_ || phase_ == Phase::swapping || owner_.is_inherited()) return;
    try {
      const StopScope stop = StopScope::cleanup();
      if (!holds_claim()) {
        erase_own_folder();
        return;
      }
      if (folder_->empty() && phase_ == Phase::building && !has_node(prefix_)) clear();
      release();
    } catch (const std::exception&) {
      // The claim stays, so the next writer clears what is left.
    }
  }

  std::string begin(bool replace) override {
    using Content = StagingOptions::Content;
    if (options_.content == Content::none) return prefix_;
    if (replace && store_.traits().listable) {
      claim(fmt::format("{}{}/", own_folder_stem, owner_.name()), {.if_absent = true});
      return work_ + *folder_;
    }
    if (replace) {
      // Keys that cannot be listed cannot be copied, so only a few documents may take the risk.
      if (options_.content == Content::keys) refuse_unlisted(Errc::io);
      clear();
    } else if (options_.content == Content::keys) {
      claim("", {.if_absent = true});
      // A conversion puts its record and then looks for a claim, so one of the two sees the other.
      if (has_key(record_key_)) {
        folder_.reset();
        store_.erase(writer_key_, {});
        refuse_rival();
      }
    }
    return prefix_;
  }

  void publish(std::string_view staged) override {
    if (options_.content == StagingOptions::Content::none) {
      clear();
    } else if (staged != prefix_) {
      replace_with(std::string(staged));
    }
    phase_ = Phase::published;
  }

 private:
  enum class Phase { building, swapping, published };
  using Entries = std::vector<StoreEntry>;

  /// Finishes or clears the work of a writer that has been killed, or whose store has failed.
  void recover() {
    const std::shared_ptr<Blob> found = store_.open(writer_key_, {});
    if (!found) return;
    constexpr std::uint64_t longest_claim = 1024;
    const std::string text(found->read(0, std::min(found->size(), longest_claim)).text());
    const std::size_t space = text.find(' ');
    const LockOwner::State state = LockOwner::state_of(text.substr(0, space));
    if (state == LockOwner::State::alive) refuse_rival();
    if (state == LockOwner::State::unknown && !options_.take_over) refuse_unfinished_write(shown());
    const std::string folder = space == std::string::npos ? "" : text.substr(space + 1);
    // Others may have put keys among those that a writer has left in their final place.
    if (folder.empty() && !options_.take_over && !has_node(prefix_) && store_.traits().listable &&
        !keys_below(prefix_).empty())
      refuse_unfinished_write(shown());
    const bool is_conditional = store_.is_atomic(StoreChange::put, writer_key_);
    claim(folder, {.if_version = is_conditional ? std::optional(found->version()) : std::nullopt});
    // If there is a node, the swap has either not begun or has ended.
    if (!has_node(prefix_)) {
      if (folder_->empty()) {
        clear();
      } else if (has_node(work_ + *folder_)) {
        swap_in();
      }
    }
    release();
  }

  std::string claim_text() const { return owner_.name() + " " + folder_.value(); }

  bool holds_claim() const {
    const std::optional<Bytes> stored = store_.get(writer_key_);
    return stored && stored->text() == claim_text();
  }

  void claim(std::string folder, PutOptions condition) {
    folder_ = std::move(folder);
    condition.durable = options_.durable;
    const Bytes value(claim_text());
    // A put can succeed and yet report a failed condition, if its request was sent twice.
    if (!store_.put(writer_key_, {&value, 1}, condition) && !holds_claim()) refuse_rival();
  }

  void release() {
    erase_own_folder();
    // A conversion's work stays, unless this writer has replaced the node that it was for.
    const bool has_replaced = phase_ == Phase::published && has_own_folder();
    if (has_replaced) store_.erase(record_key_, {});
    if (store_.traits().listable && (has_replaced || !has_key(record_key_))) {
      store_.erase_prefix(work_);
    } else {
      store_.erase(writer_key_, {});
    }
    folder_.reset();
  }

  bool has_own_folder() const { return folder_.value().starts_with(own_folder_stem); }

  void erase_own_folder() {
    if (!has_own_folder()) return;
    erase_top_documents(work_ + folder_.value());
    store_.erase_prefix(work_ + folder_.value());
  }

  void replace_with(const std::string& staged) {
    if (folder_ && !holds_claim()) refuse_rival();
    if (!folder_ || folder_->empty())
      claim(fmt::format("{}{}/", own_folder_stem, owner_.name()), {.if_absent = !folder_});
    if (!staged.starts_with(work_)) {
      copy_keys(staged, keys_below(staged), work_ + folder_.value());
    } else if (staged != work_ + folder_.value()) {
      claim(staged.substr(work_.size()), {});
    }
    rehearse();
    phase_ = Phase::swapping;
    // The old node may be gone after a failure, so a transient one is worth a second attempt.
    for (const bool is_last : {false, true}) {
      try {
        return swap_in();
      } catch (const Error& error) {
        if (!is_last && error.code() == Errc::io) continue;
        throw explained(
            error,
            "replacing it was interrupted, and the next write to it finishes or undoes that");
      }
    }
  }

  /// Tests that a key can be copied into the node's folder and erased there.
  void rehearse() {
    const std::string trial = prefix_ + ".omnizarr-trial";
    try {
      copy_key(writer_key_, trial, claim_text().size());
      store_.erase(trial, {});
    } catch (const Error& error) {
      throw explained(error,
                      "it is left as it was, since its replacement cannot be copied into place");
    }
  }

  void swap_in() {
    const std::string staged = work_ + folder_.value();
    const Entries fresh = keys_below(staged);
    const Entries old = keys_below(prefix_);
    erase_keys(old);
    if (support_.erase_empty_folders) {
      std::set<std::string> obsolete = folders_of(old);
      for (const std::string& needed : folders_of(fresh)) obsolete.erase(needed);
      support_.erase_empty_folders(obsolete);
    }
    copy_keys(staged, fresh, prefix_);
  }

  /// Erases everything but the work folder.
  void clear() {
    if (store_.traits().listable) return erase_keys(keys_below(prefix_));
    try {
      store_.erase_prefix(work_);  // This tests whether the store can erase what it cannot list.
    } catch (const Error& error) {
      refuse_unlisted(error.code());
    }
    erase_top_documents(prefix_);
    store_.erase_prefix(prefix_);
  }

  void erase_keys(const Entries& keys) {
    Entries children;
    store_.list(prefix_, [&](const StoreEntry& entry) {
      if (entry.name != work_folder_name) children.push_back(entry);
      return true;
    });
    erase_top_documents(prefix_);
    for_each_of(keys, KeyRank::document, [&](const StoreEntry& key) {
      if (!key.is_link) store_.erase(prefix_ + key.name, {.durable = options_.durable});
    });
    for_each_of(children, KeyRank::data, [&](const StoreEntry& child) {
      if (child.is_prefix) return store_.erase_prefix(prefix_ + child.name + "/");
      store_.erase(prefix_ + child.name, {.durable = options_.durable});
    });
  }

  void erase_top_documents(const std::string& prefix) {
    for (const std::string_view name : node_document_names)
      store_.erase(prefix + std::string(name), {.durable = options_.durable});
  }

  void copy_keys(const std::string& from, const Entries& keys, const std::string& to) {
    for (const KeyRank rank : {KeyRank::data, KeyRank::document, KeyRank::top_document}) {
      for_each_of(keys, rank, [&](const StoreEntry& key) {
        copy_key(from + key.name, to + key.name, key.size);
      });
    }
  }

  void copy_key(const std::string& from, const std::string& to, std::uint64_t size) {
    if (support_.copy) return support_.copy(from, to, size);
    const std::optional<Bytes> value = store_.get(from);
    if (!value) throw Error(Errc::conflict, "the staged value is gone", store_.describe(from));
    store_.put(to, {&*value, 1}, {.durable = options_.durable});
  }

  void for_each_of(const Entries& entries, KeyRank rank,
                   FunctionRef<void(const StoreEntry&)> action) const {
    support_.scheduler.parallel_for(entries.size(), [&](std::uint64_t number) {
      if (rank_of_key(entries[number].name) == rank) action(entries[number]);
    });
  }

  /// Returns the keys below `prefix`, apart from hidden ones.
  Entries keys_below(const std::string& prefix) const {
    Entries keys;
    store_.list_all(prefix, [&](const StoreEntry& entry) {
      if (!entry.is_prefix && std::ranges::none_of(split(entry.name, '/'), is_temporary_name))
        keys.push_back(entry);
      return true;
    });
    return keys;
  }

  /// Returns the prefixes that `keys` need at the destination.
  std::set<std::string> folders_of(const Entries& keys) const {
    std::set<std::string> folders;
    for (const StoreEntry& key : keys) {
      for (std::size_t end = 0; (end = key.name.find('/', end)) != std::string::npos;)
        folders.insert(prefix_ + key.name.substr(0, ++end));
    }
    return folders;
  }

  bool has_key(const std::string& key) const {
    return store_.open(key, {FirstRead::Part::head, 1}) != nullptr;
  }

  bool has_node(const std::string& prefix) const {
    return std::ranges::any_of(node_document_names, [&](std::string_view name) {
      return has_key(prefix + std::string(name));
    });
  }

  std::string shown() const { return without_end_slashes(store_.describe(prefix_)); }

  Error explained(const Error& error, std::string_view outcome) const {
    return {error.code(), fmt::format("{}: {}", outcome, error.cause()), shown(), "",
            error.detail()};
  }

  [[noreturn]] void refuse_rival() const {
    throw Error(Errc::conflict, "another process is writing it", shown());
  }

  [[noreturn]] void refuse_unlisted(Errc code) const {
    throw Error(code, "what is there cannot be erased without the permission to list it", shown());
  }

  Store& store_;
  const std::string prefix_;
  const std::string work_;
  const std::string writer_key_;
  const std::string record_key_;
  const StagingOptions options_;
  const SwapSupport support_;
  const LockOwner owner_;
  /// The staging folder that this writer's claim names. It is unset while there is no claim.
  std::optional<std::string> folder_;
  Phase phase_ = Phase::building;
};

}  // namespace

std::unique_ptr<Staging> stage_by_copying(Store& store, std::string_view prefix,
                                          const StagingOptions& options, SwapSupport support) {
  require_prefix(prefix);
  return std::make_unique<CopyStaging>(store, prefix, options, std::move(support));
}

bool is_claimed(const Store& store, const std::string& prefix) {
  // The value is not opened: it may have been put by the store behind a wrapper that decrypts.
  bool found = false;
  if (!store.traits().listable) return found;
  store.list(work_prefix_of(prefix), [&](const StoreEntry& entry) {
    found = entry.name == writer_name;
    return !found;
  });
  return found;
}

void refuse_unfinished_write(std::string shown) {
  throw Error(Errc::already_exists,
              "an unfinished write is there; once it no longer runs, ask to overwrite it",
              std::move(shown));
}

}  // namespace omnizarr
