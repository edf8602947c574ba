#include "zarr/ops/convert/sink.hpp"

#include <unistd.h>

#include <limits>

#include "zarr/store/directory_store.hpp"

namespace omnizarr {
namespace {

KeyEncoding declared_keys(KeyEncoding keys) {
  keys.separator_in_doubt = false;
  return keys;
}

}  // namespace

ChunkSink::ChunkSink(const ArrayMetadata& array, const std::string& folder, bool durable)
    : array_(array),
      grid_(OutputGrid::of(array)),
      folder_(folder),
      durable_(durable),
      chunks_({directory_store(folder), "", folder}, declared_keys(array.keys), array.shape.size(),
              durable) {}

bool ChunkSink::has_all(const Region& box) const {
  const ChunkWalk walk(array_.grid, array_.shape, box);
  for (std::uint64_t position = 0; position < walk.size(); ++position) {
    if (!open_file_blob(path_of(walk[position].index))) return false;
  }
  return true;
}

void ChunkSink::put(const Dims& index, const Parts& parts) const {
  if (!parts.empty()) chunks_.store(index, parts, nullptr);
}

void ShardWriter::seek(std::uint64_t offset) {
  if (lseek(file_->file().descriptor(), static_cast<off_t>(offset), SEEK_SET) < 0)
    fail_errno("seek in", path_);
}

void ShardWriter::start() {
  const OutputGrid& grid = sink_.grid();
  file_.emplace(path_, true);
  entries_.assign(static_cast<std::size_t>(product(grid.sharding->inner_counts(grid.stored), 2)),
                  std::numeric_limits<std::uint64_t>::max());
  if (grid.sharding->index_at_start()) {
    size_ = grid.sharding->index_read(grid.stored).length;
    seek(size_);
  }
}

void ShardWriter::add(const std::vector<InnerChunk>& inner_chunks) {
  Parts joined;
  for (const auto& [position, parts] : inner_chunks) {
    if (parts.empty()) continue;
    if (!file_) start();
    const auto entry = static_cast<std::size_t>(2 * position);
    entries_[entry] = size_;
    entries_[entry + 1] = total_size(parts);
    size_ += entries_[entry + 1];
    joined.insert(joined.end(), parts.begin(), parts.end());
  }
  if (!joined.empty()) file_->file().write(joined);
}

void ShardWriter::finish() {
  if (!file_) return;
  const Sharding& sharding = *sink_.grid().sharding;
  Dims shape = sharding.inner_counts(sink_.grid().stored);
  shape.push_back(2);
  const Bytes entries = Bytes::borrow(std::as_bytes(std::span(entries_)));
  const Bytes index =
      sharding.index_codecs().encode(Block::packed(entries, shape, sizeof(std::uint64_t)), {});
  if (sharding.index_at_start()) seek(0);
  file_->file().write({&index, 1});
  if (sink_.durable_) file_->file().sync();
  file_->replace();
  if (sink_.durable_) sync_folders(parent_path(path_));
  file_.reset();
  entries_ = std::vector<std::uint64_t>();
}

}  // namespace omnizarr
