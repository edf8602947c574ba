// The chunks of an array as keys of a store.
#pragma once

#include <atomic>

#include "core/bytes.hpp"
#include "zarr/engine/chunk_source.hpp"
#include "zarr/metadata/array_metadata.hpp"
#include "zarr/store/change_notice.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

/// If the separator is in doubt, an absent chunk is also looked up with the other separator. That
/// takes a second lookup, but no listing. One array may have keys of both kinds, so the keys found
/// so far say nothing about the next. If both keys of a chunk exist, the declared one counts.
class KeyedChunks final : public ChunkSource {
 public:
  KeyedChunks(Location location, KeyEncoding keys, std::size_t rank, bool durable);

  StoredChunk open(const Dims& index, const FirstRead& first, QuirkLog& quirks) const override;
  void list(Visitor visit, QuirkLog& quirks) const override;
  unsigned concurrent_requests() const override { return concurrent_requests_; }
  bool start_open(const Dims& index, const FirstRead& first, QuirkLog& quirks,
                  const std::stop_token& stop, const OpenCallback& done) const override;
  bool may_start_open() const override { return may_start_open_; }

  /// Stores `parts`, or erases the chunk if there are none. If `expected` is not null, the
  /// chunk must still be that version; otherwise nothing changes and the result is false.
  bool store(const Dims& index, const Parts& parts, const StoredChunk* expected) const;
  /// Starts a store() on the terms of Store::start_put(). The first three arguments must live until
  /// `done` is called.
  bool start_store(const Dims& index, const Parts& parts, const StoredChunk* expected,
                   const std::stop_token& stop, const Store::PutCallback& done) const;
  /// Whether store() can erase the chunk on a condition with no risk to another writer's change.
  bool erases_atomically(const Dims& index) const;
  const Location& location() const { return location_; }
  /// The chunk's path or URL, for messages.
  std::string place_of(const Dims& index) const { return location_.show(keys_.key(index)); }

  /// Whether a write has found a chunk on the edge of the array present. It only guides a guess.
  mutable std::atomic<bool> has_edge_chunks = false;

 private:
  bool start_open_key(const std::string& key, const FirstRead& first, const std::stop_token& stop,
                      const OpenCallback& done) const;
  /// Chooses the other separator if all existing chunks have it, so that other readers find new
  /// ones too.
  const KeyEncoding& keys_for_writing() const;
  std::string key_for_writing(const Dims& index, const StoredChunk* expected) const;
  PutOptions condition_for(const std::string& key, const StoredChunk* expected) const;

  Location location_;
  ChangingFolder folder_{location_};
  KeyEncoding keys_;
  KeyEncoding other_keys_;
  std::size_t rank_;
  bool durable_;
  unsigned concurrent_requests_;
  mutable std::atomic<bool> may_start_open_ = true;
  mutable std::atomic<const KeyEncoding*> writing_keys_ = nullptr;
};

}  // namespace omnizarr
