// The tables of a Context's cache. A Record stands for one version of one stored chunk or shard,
// and holds the Parts that were decoded from it.
//
// A reader enters a Record before it opens the chunk, and a writer drops the Record after it has
// put the chunk. So whatever came from a version that has been replaced is in a dropped Record,
// where no later read finds it.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "core/claim.hpp"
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
    Record* record_ = nullptr;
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
  /// The prefix of the keys of a stored chunk's Records.
  static std::string key_of(const std::string& folder, const Dims& index);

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
  /// Drops the Records whose keys start with `prefix`, which is a key_of(), a folder, or "".
  void drop_all(const std::string& prefix);
  void on_change(const std::string& folder, const Dims* chunk) override {
    drop_all(chunk != nullptr ? key_of(folder, *chunk) : folder);
  }

  std::uint64_t bytes() const;
  std::size_t open_files() const;
  /// The size of the Parts that were read ahead and that no read has used yet.
  std::uint64_t unread_bytes() const { return unread_bytes_; }

 private:
  class Lock;

  bool admits(Admission admission, std::uint64_t bytes) const;
  void enter(Item& item, Record& record, Admission admission);
  void touch(Item& item, Admission admission);
  void trim(Lock& lock);
  void remove(Item& item, Lock& lock);
  void close_file(Record& record, Lock& lock);
  bool take_unread(Part& part);

  const std::uint64_t capacity_;
  const std::size_t most_files_;
  const std::shared_ptr<Counters> counters_;
  std::atomic<std::uint64_t> unread_bytes_ = 0;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Record>> records_;
  /// The most recently used item comes first. A Record comes before all its Parts.
  std::list<Item*> uses_;
  std::list<Record*> files_;
  std::uint64_t bytes_ = 0;
  std::multimap<std::string, std::weak_ptr<const Decoding>> decodings_;
  std::size_t decodings_after_pruning_ = 0;
};

}  // namespace omnizarr
