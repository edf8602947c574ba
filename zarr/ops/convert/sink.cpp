#include "zarr/ops/convert/sink.hpp"

#include <limits>

#include "core/local_paths.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

KeyEncoding declared_keys(KeyEncoding keys) {
  keys.separator_in_doubt = false;
  return keys;
}

}  // namespace

ChunkSink::ChunkSink(const ArrayMetadata& array, const Location& location, bool durable,
                     bool writes_files, std::uint64_t shard_bytes, bool replaces_chunks)
    : array_(array),
      grid_(OutputGrid::of(array)),
      folder_(writes_files ? local_folder(location) : std::nullopt),
      durable_(durable),
      replaces_chunks_(replaces_chunks),
      chunks_(location, declared_keys(array.keys), array.shape.size(), durable),
      spare_bytes_(static_cast<std::int64_t>(shard_bytes)) {}

bool ChunkSink::has_all(const Region& box, const Job& job) const {
  const ChunkWalk walk(array_.grid, array_.shape, box);
  const auto has = [&](std::uint64_t position) {
    return chunks_.open(walk[position].index, {FirstRead::Part::head, 1}, job.quirks).blob !=
           nullptr;
  };
  // The last chunk is written late, so checking it first settles most cases.
  std::atomic<bool> is_whole = has(walk.size() - 1);
  if (!is_whole) return false;
  job.scheduler.parallel_for(walk.size() - 1, [&](std::uint64_t position) {
    if (is_whole && !has(position)) is_whole = false;
  });
  return is_whole;
}

void ChunkSink::put(const Dims& index, const Parts& parts) const {
  if (!parts.empty() || replaces_chunks_) chunks_.store(index, parts, nullptr);
}

void ShardWriter::start() {
  const Dims& shape = sink_.grid().stored;
  entries_.assign(static_cast<std::size_t>(product(sharding().inner_counts(shape), 2)),
                  std::numeric_limits<std::uint64_t>::max());
  size_ = sharding().index_at_start() ? sharding().index_read(shape).length : 0;
  if (!sink_.folder_) return;
  file_.emplace(*sink_.folder_ + "/" + sink_.array().keys.key(index_), true).file().seek(size_);
}

void ShardWriter::add(const std::vector<InnerChunk>& inner_chunks) {
  Parts joined;
  for (const auto& [position, parts] : inner_chunks) {
    if (parts.empty()) continue;
    if (entries_.empty()) start();
    const auto entry = static_cast<std::size_t>(2 * position);
    entries_[entry] = size_;
    entries_[entry + 1] = total_size(parts);
    size_ += entries_[entry + 1];
    joined.insert(joined.end(), parts.begin(), parts.end());
  }
  if (!joined.empty()) append(joined);
}

void ShardWriter::append(const Parts& parts) {
  if (file_) return file_->file().write(parts);
  if (overflow_.is_open()) return overflow_.write(parts);
  // A copy, since the parts may be borrowed, or be small pieces of large buffers.
  held_.push_back(parts.size() == 1 ? Bytes::copy_of(parts[0].span()) : join(parts));
  const std::int64_t spare = sink_.spare_bytes_ -= static_cast<std::int64_t>(held_.back().size());
  if (spare >= 0) return;
  overflow_ = open_nameless_file();
  overflow_.write(held_);
  release_memory();
}

void ShardWriter::release_memory() {
  sink_.spare_bytes_ += static_cast<std::int64_t>(total_size(held_));
  held_.clear();
}

void ShardWriter::finish() {
  if (entries_.empty()) return sink_.put(index_, {});
  Dims shape = sharding().inner_counts(sink_.grid().stored);
  shape.push_back(2);
  const Bytes entries = Bytes::borrow(std::as_bytes(std::span(entries_)));
  const Bytes index =
      sharding().index_codecs().encode(Block::packed(entries, shape, sizeof(std::uint64_t)), {});
  file_ ? finish_file(index) : finish_value(index);
  entries_ = std::vector<std::uint64_t>();
}

void ShardWriter::finish_file(const Bytes& index) {
  const std::string folder = parent_path(file_->file().path());
  file_->file().write_at(sharding().index_at_start() ? 0 : size_, index.span());
  if (sink_.durable_) file_->file().sync();
  file_->replace();
  if (sink_.durable_) sync_folders(folder);
  file_.reset();
}

void ShardWriter::finish_value(const Bytes& index) {
  Parts parts = overflow_.is_open() ? Parts{overflow_.map()} : held_;
  parts.insert(sharding().index_at_start() ? parts.begin() : parts.end(), index);
  sink_.put(index_, parts);
  overflow_ = File();
  release_memory();
}

}  // namespace omnizarr
