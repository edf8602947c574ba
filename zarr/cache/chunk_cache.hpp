// The tables of a Context's cache. A Record stands for one version of one stored chunk or shard,
// and holds the Parts that were decoded from it.
//
// A reader enters a Record before it opens the chunk, and a writer drops the Record after it has
// put the chunk. So whatever came from a version that has been replaced is in a dropped Record,
// where no later read finds it.
//
// The Records are spread over stripes by the hash of their chunk, and each stripe has its own
// mutex. A hit locks only that stripe. The limit in bytes and the order of eviction hold for the
// whole cache: room is reserved in one total before an item grows, by evicting from the stripe
// whose last item has been unused for longest.
#pragma once

#include <array>
#include <atomic>
#include <limits>
#include <list>
#include <map>
#include <mutex>

#include "core/claim.hpp"
#include "core/stripes.hpp"
#include "zarr/engine/read_cache.hpp"
#include "zarr/store/change_notice.hpp"

namespace omnizarr {

/// Everything that decides what an array's chunks decode to. Handles share Records if their
/// Decodings are equal.
struct Decoding {
  std::string folder;  ///< See Store::identity().
  /// The store or other source of the chunks. A wrapper shares its folder with the inner store.
  std::weak_ptr<const void> source;
  std::string document;
  bool strict = false;
  std::uint64_t serial = 0;
};

/// Any thread may call any member.
class ChunkCache final : public ChangeListener {
  struct Stripe;

 public:
  struct Record;

  class Item {
   public:
    /// Held by the one thread that fills the item in. If that fails, the next one tries.
    Claim loading;
    /// Once this is set, the public members no longer change.
    std::atomic<bool> ready = false;
    std::vector<Quirk> quirks;

   private:
    friend class ChunkCache;
    /// A Part's Record, or a Record itself. Null once the item has left the cache.
    std::atomic<Record*> record_ = nullptr;
    /// Its mutex guards the private members.
    Stripe* stripe_ = nullptr;
    /// When the item was last used, or the negative of that if it is to be evicted first.
    std::int64_t rank_ = 0;
    std::list<Item*>::iterator use_;
    std::uint64_t bytes_ = 0;
  };

  struct Part : Item, DecodedPart {
   private:
    friend class ChunkCache;
    const PartPath* path_ = nullptr;
    std::atomic<bool> unread_ = false;
  };

  struct Record : Item {
    std::optional<std::uint64_t> size;  ///< Nothing if the chunk is absent.
    std::string version;
    std::string place;
    const CodecChain* codecs = nullptr;  ///< See StoredChunk::codecs.
    /// A tick() at which the store still had this version.
    std::atomic<std::uint64_t> checked = 0;

   private:
    friend class ChunkCache;
    const std::string* key_ = nullptr;
    std::shared_ptr<const Decoding> decoding_;
    std::map<PartPath, std::shared_ptr<Part>> parts_;
    std::weak_ptr<const Blob> blob_;
    /// Whether the blob joined the pool of open files, which it may have left since.
    bool was_kept_ = false;
    // The mutex of the pool of open files guards these two.
    BlobPtr kept_blob_;
    std::list<Record*>::iterator file_use_;
  };

  /// How a read gets room. A huge read takes only free space, and its items are evicted first.
  enum class Admission { evicting, free_space };

  /// The bytes that each item is charged in addition to its content.
  static constexpr std::uint64_t item_bytes = 640;

  ChunkCache(std::uint64_t capacity, std::size_t most_files, std::shared_ptr<Counters> counters);

  /// A number that is greater at each call, in any thread.
  static std::uint64_t tick();

  /// Returns an equal Decoding that is in use, or else `decoding` with a new serial number.
  std::shared_ptr<const Decoding> share(Decoding decoding);

  /// These find the item or add an empty one. They return null if there is no room for
  /// `expected_bytes`, or if the Part's Record has been dropped.
  std::shared_ptr<Record> record(const std::shared_ptr<const Decoding>& decoding, const Dims& index,
                                 Admission admission, std::uint64_t expected_bytes);
  std::shared_ptr<Part> part(Record& record, const PartPath& path, Admission admission,
                             std::uint64_t expected_bytes);
  bool has_part(const Record& record, const PartPath& path) const;
  /// Makes a Part ready, with content of `bytes`.
  void finish(Part& part, std::uint64_t bytes, bool is_read_ahead);
  /// Updates the statistics for a read that has found `part`.
  void note_hit(Part& part);

  /// The Record's blob, if it is still open anywhere.
  BlobPtr blob_of(Record& record);
  /// With `keep`, the blob joins the pool of open files.
  void set_blob(Record& record, const BlobPtr& blob, bool keep);
  void close_files(const Decoding& decoding);

  void drop(Record& record);
  /// Drops the Records whose keys start with `prefix`, which is a folder or "".
  void drop_all(const std::string& prefix);
  void on_change(const std::string& folder, const Dims* chunk) override;

  std::uint64_t bytes() const { return bytes_; }
  std::size_t open_files() const;
  /// The size of the Parts that were read ahead and that no read has used yet.
  std::uint64_t unread_bytes() const { return unread_bytes_; }

 private:
  class Lock;

  static constexpr std::int64_t no_rank = std::numeric_limits<std::int64_t>::max();

  struct alignas(cache_line) Stripe {
    mutable std::mutex mutex;
    std::map<std::string, std::shared_ptr<Record>> records;
    /// The item of the highest rank comes first. A Record comes before all its Parts.
    std::list<Item*> uses;
    /// The rank of the last item, which can be read without the mutex.
    std::atomic<std::int64_t> lowest_rank = no_rank;
  };

  Stripe& stripe_of(const std::string& chunk_key);
  bool admits(Admission admission, std::uint64_t bytes) const;
  /// Adds `bytes` to the total, and evicts items to make room if `admission` allows. Fails if there
  /// is no room, or if `needed` leaves the cache meanwhile. The caller must hold no mutex.
  bool reserve(std::uint64_t bytes, Admission admission, const Item* needed);
  bool evict_one();
  /// `item_bytes` must have been reserved.
  static void enter(Item& item, Record& record, Admission admission);
  static void touch(Item& item, Admission admission);
  static void publish_lowest_rank(Stripe& stripe);
  void remove(Item& item, Lock& lock);
  void drop_in(Stripe& stripe, const std::string& prefix);
  void release_file(Record& record, Lock& lock);
  /// The caller holds `files_mutex_`.
  void close_file(Record& record, Lock& lock);
  bool take_unread(Part& part);

  const std::uint64_t capacity_;
  const std::size_t most_files_;
  const std::shared_ptr<Counters> counters_;
  std::array<Stripe, stripe_count> stripes_;
  /// The bytes of all items, and those reserved for them. It never exceeds the capacity.
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<std::uint64_t> unread_bytes_ = 0;

  /// It may be locked while a stripe's mutex is held, but not the other way round.
  mutable std::mutex files_mutex_;
  std::list<Record*> files_;

  std::mutex decodings_mutex_;
  std::multimap<std::string, std::weak_ptr<const Decoding>> decodings_;
  std::size_t decodings_after_pruning_ = 0;
};

}  // namespace omnizarr
