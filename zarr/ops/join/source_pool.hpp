// The sources of a join. Only a few are open at a time, however many there are.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "zarr/ops/convert/encoding.hpp"
#include "zarr/ops/join/data_set.hpp"
#include "zarr/ops/join/recoding.hpp"

namespace omnizarr {

/// All that decides whether a chunk of one array can serve, still encoded, as a chunk of another.
struct ChunkForm {
  DataType type;
  Dims shape;
  Encoding encoding;

  /// Returns nothing if the chunks, or the inner chunks of shards, cannot be taken one by one.
  static std::optional<ChunkForm> of(const ArrayState& array);
};

/// What is known of an array of a source while that source is closed.
struct SourceArray {
  std::size_t source = 0;
  std::string path;
  std::string shown;
  std::uint64_t document_digest = 0;
  Dims shape;
  std::vector<std::string> dimensions;
  Coding coding;
  Fill fill;
  std::optional<ChunkForm> form;
  /// As in ReadCost.
  Dims read_unit;
  double scratch_bytes = 0;
  unsigned concurrent_requests = 0;
  /// Whether it is known to lack some chunks.
  bool has_gaps = false;
  std::uint64_t listing_digest = 0;

  /// It does not list the chunks.
  static SourceArray of(std::size_t source, const Variable& variable, const DataSet& data_set);
};

/// Any thread may call any member.
class SourcePool {
 public:
  /// Source 0 is `first`, which stays open. The `others` are paths or URLs.
  SourcePool(const Tree& first, std::vector<std::string> others, const Context& context);

  std::size_t size() const { return others_.size() + 1; }
  /// Opens all of one of the other sources.
  Tree open_all(std::size_t source);
  /// The source stays open at least as long as the result lives. Throws Errc::conflict if the
  /// array's metadata has changed.
  Array open(const SourceArray& array);

 private:
  struct OpenSource {
    std::size_t number = 0;
    std::mutex mutex{};
    NodePtr root{};
    std::map<std::string, Array> arrays{};

    void adopt(const Tree& tree);
  };

  /// Closes the source that has gone unused the longest, if too many are open.
  std::shared_ptr<OpenSource> use(std::size_t source);

  const std::vector<std::string> others_;
  const OpenOptions options_;
  const std::shared_ptr<OpenSource> first_ = std::make_shared<OpenSource>();
  std::mutex mutex_;
  std::list<std::shared_ptr<OpenSource>> recent_;
};

}  // namespace omnizarr
