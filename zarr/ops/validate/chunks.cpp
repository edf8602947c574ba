// Decoding every chunk and inner chunk. Each is dropped once it is decoded.
#include <algorithm>
#include <atomic>

#include "codecs/sharding.hpp"
#include "core/blob.hpp"
#include "core/buffer_pool.hpp"
#include "zarr/engine/range_merging.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/packet.hpp"
#include "zarr/ops/common/zstd_form.hpp"
#include "zarr/ops/validate/survey.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

/// A chunk, a shard, or an inner chunk at any depth.
struct Part {
  const CodecChain& codecs;
  BlobPtr blob;
  Dims shape;
  Dims cut;
  std::vector<Shape> inner_chunk{};
};

/// The check of one stored chunk or shard.
class ChunkCheck {
 public:
  ChunkCheck(Findings& findings, const Subject& subject, const std::string& place, const Job& job)
      : findings_(findings), subject_(subject), place_(place), job_(job) {}

  void check(const Part& part) {
    if (part.codecs.sharding() != nullptr) return check_shard(part);
    step(part.inner_chunk, FindingId::damaged_chunk,
         [&](const ChunkContext& chunk) { decode(part, chunk); });
  }

  bool is_damaged() const { return is_damaged_; }
  const std::set<std::string>& quirk_ids() const { return quirk_ids_; }

 private:
  /// Reports the quirks that `action` meets, or the error that it throws.
  bool step(const std::vector<Shape>& inner_chunk, FindingId damage,
            FunctionRef<void(const ChunkContext&)> action) {
    QuirkLog quirks(false, subject_.format == Format::v3);
    try {
      action({&quirks, place_});
    } catch (const Error& error) {
      if (error.code() == Errc::conflict) throw;
      is_damaged_ = true;
      findings_.add(subject_, error, damage, {place_, "", inner_chunk});
      return false;
    }
    findings_.add(subject_, quirks, inner_chunk);
    for (const Quirk& quirk : quirks.entries()) {
      const std::lock_guard lock(mutex_);
      quirk_ids_.insert(quirk.id);
    }
    return true;
  }

  void decode(const Part& part, const ChunkContext& chunk) {
    const bool is_zstd =
        ends_in_zstd(part.codecs) && part.blob->size() <= part.codecs.encoded_size(part.shape).max;
    const Bytes stream = is_zstd ? part.blob->read(0, part.blob->size()) : Bytes();
    decode_chunk({part.codecs, is_zstd ? Blob::of(stream) : part.blob, part.shape, part.cut}, chunk,
                 job_);
    if (const std::string_view form = is_zstd ? odd_zstd_form(stream) : ""; !form.empty()) {
      findings_.add(subject_, FindingId::zstd_stream,
                    {place_, "", part.inner_chunk,
                     fmt::format("{}, which older numcodecs and neuroglancer cannot read", form)});
    }
  }

  void check_shard(const Part& part) {
    const Sharding& sharding = *part.codecs.sharding();
    const std::optional<Dims>& order = part.codecs.permutation();
    const Dims shape = part.codecs.serialized_shape(part.shape);
    const Dims cut = order ? permuted(part.cut, *order) : shape;
    const EncodedChunk encoded{part.codecs, part.blob, part.shape, part.cut};
    std::optional<OpenShard> opened;
    step(part.inner_chunk, FindingId::damaged_shard,
         [&](const ChunkContext& chunk) { opened = open_shard(encoded, chunk); });
    if (!opened) return;
    const BlobPtr& shard = opened->data(part.blob);

    const Dims counts = sharding.inner_counts(shape);
    const auto path_to = [&](std::uint64_t position) {
      std::vector<Shape> path = part.inner_chunk;
      path.push_back(to_shape(unravel(static_cast<std::int64_t>(position), counts)));
      return path;
    };
    std::vector<WantedRange> present = present_ranges(opened->index, product(counts), path_to);
    check_overlaps(present, path_to);
    const auto check_inner = [&](std::uint64_t position, const BlobPtr& blob) {
      std::vector<Shape> path = path_to(position);
      const Dims inner_cut = sharding.inner_grid().cut_of(to_dims(path.back()), cut);
      check({sharding.inner_codecs(), blob, sharding.inner_shape(), inner_cut, std::move(path)});
    };
    step(part.inner_chunk, FindingId::damaged_shard, [&](const ChunkContext& /*chunk*/) {
      read_merged(shard, std::move(present), job_, check_inner);
    });
    // An array codec ahead of the shard may refuse what the inner chunks hold.
    if (order || is_damaged_) return;
    step(part.inner_chunk, FindingId::damaged_chunk, [&](const ChunkContext& /*chunk*/) {
      decode_chunk(encoded, {nullptr, place_}, job_);
    });
  }

  using PathTo = FunctionRef<std::vector<Shape>(std::uint64_t)>;

  std::vector<WantedRange> present_ranges(const ShardIndex& index, std::int64_t count,
                                          PathTo path_to) {
    std::vector<WantedRange> present;
    for (std::int64_t position = 0; position < count; ++position) {
      const auto tag = static_cast<std::uint64_t>(position);
      step(path_to(tag), FindingId::damaged_shard, [&](const ChunkContext& chunk) {
        if (const auto range = index.find(position, chunk)) present.push_back({*range, tag});
      });
    }
    std::stable_sort(present.begin(), present.end(),
                     [](const auto& a, const auto& b) { return a.range.offset < b.range.offset; });
    return present;
  }

  /// Equal inner chunks may share all their bytes, but no writer lets two share only some.
  void check_overlaps(const std::vector<WantedRange>& sorted, PathTo path_to) {
    for (std::size_t i = 1; i < sorted.size(); ++i) {
      const ByteRange& before = sorted[i - 1].range;
      const ByteRange& range = sorted[i].range;
      const bool is_same = before.offset == range.offset && before.length == range.length;
      if (is_same || before.offset + before.length <= range.offset) continue;
      findings_.add(subject_, FindingId::shard_overlap,
                    {place_, "", path_to(sorted[i].tag),
                     "its bytes overlap those of inner chunk " +
                         to_string(path_to(sorted[i - 1].tag).back())});
    }
  }

  Findings& findings_;
  const Subject& subject_;
  const std::string& place_;
  const Job& job_;
  std::atomic<bool> is_damaged_ = false;
  std::mutex mutex_;
  std::set<std::string> quirk_ids_;
};

StoredChunk open_chunk(const SurveyedArray& array, const std::string& chunk,
                       const ChunkPiece& piece, QuirkLog& quirks) {
  const FirstRead first = first_read(*array.state->metadata.codecs, piece);
  if (!array.has_keys) return array.state->chunks->open(piece.index, first, quirks);
  const Location& location = array.state->node->location();
  return {location.store->open(location.key(chunk), first), location.show(chunk)};
}

/// The chunks of all arrays as one sequence, so that many small arrays keep all threads busy.
class ChunkLoop {
 public:
  ChunkLoop(Survey& survey, Crew& crew)
      : survey_(survey),
        crew_(crew),
        progress_(crew.pool(survey.options.progress)),
        quirky_(survey.arrays.size()) {
    for (const SurveyedArray& array : survey.arrays) {
      starts_.push_back(count_);
      count_ += array.chunks.size();
      // The narrowest, since its array's chunks may be the largest.
      const Job job = Access::of(array.handle).job(*array.state);
      if (starts_.size() == 1 || job.scheduler.width() < job_.scheduler.width()) {
        job_.scheduler = job.scheduler;
        job_.has_latency = job.has_latency;
      }
    }
  }

  void run() {
    const BufferReuse reuse;
    constexpr std::uint64_t batches_per_process = 16;
    const std::uint64_t batches = crew_.size() == 1 ? 1 : crew_.size() * batches_per_process;
    const std::uint64_t batch = (count_ + batches - 1) / batches;
    for (std::uint64_t first = 0; first < count_; first += batch) {
      const std::uint64_t length = std::min(batch, count_ - first);
      if (!crew_.claim(static_cast<double>(length))) continue;
      job_.scheduler.parallel_for(length, [&](std::uint64_t item) {
        const std::uint64_t position = first + item;
        const auto array = static_cast<std::size_t>(
            std::upper_bound(starts_.begin(), starts_.end(), position) - starts_.begin() - 1);
        check(array, survey_.arrays[array].chunks[position - starts_[array]]);
      });
    }
    for (std::size_t array = 0; array < quirky_.size(); ++array) {
      plan_chunk_repair(survey_, survey_.arrays[array], std::move(quirky_[array].chunks),
                        quirky_[array].ids);
    }
  }

 private:
  struct QuirkyChunks {
    std::vector<std::string> chunks;
    std::set<std::string> ids;
  };

  void check(std::size_t number, const std::string& chunk) {
    require_no_stop(survey_.options.stop);
    const SurveyedArray& array = survey_.arrays[number];
    const ArrayMetadata& metadata = array.state->metadata;
    const Dims index = array.index_of(chunk);
    ChunkPiece piece = ChunkPiece::whole(metadata.grid.shape_of(index));
    piece.index = index;
    QuirkLog quirks(false, array.subject.format == Format::v3);
    StoredChunk stored;
    std::optional<ChunkCheck> check;
    try {
      reread_on_conflict([&] {
        stored = open_chunk(array, chunk, piece, quirks);
        if (!stored.blob) return;
        check.emplace(survey_.findings, array.subject, stored.place, job_);
        check->check({stored.codecs != nullptr ? *stored.codecs : *metadata.codecs, stored.blob,
                      piece.shape, metadata.grid.cut_of(index, metadata.shape)});
      });
    } catch (const Error& error) {
      const std::string key = array.has_keys ? chunk : metadata.keys.key(index);
      return survey_.findings.add(array.subject, error, FindingId::damaged_chunk,
                                  {array.state->node->location().show(key)});
    }
    if (!stored.blob) return;
    survey_.findings.add(array.subject, quirks);

    const std::lock_guard lock(mutex_);
    ValidationReport& report = survey_.report;
    ++report.arrays[array.summary].chunks_checked;
    ++report.chunks_checked;
    report.bytes_checked += stored.blob->size();
    if (progress_) progress_(report.bytes_checked, survey_.listed_bytes);
    if (check->is_damaged() || check->quirk_ids().empty()) return;
    quirky_[number].chunks.push_back(chunk);
    quirky_[number].ids.insert(check->quirk_ids().begin(), check->quirk_ids().end());
  }

  Survey& survey_;
  Crew& crew_;
  const ProgressListener progress_;
  /// Each step has a log of its own; this one only completes the job.
  QuirkLog unused_quirks_{false, false};
  Job job_{Scheduler(), unused_quirks_};
  std::vector<std::uint64_t> starts_;
  std::uint64_t count_ = 0;
  std::mutex mutex_;
  std::vector<QuirkyChunks> quirky_;
};

}  // namespace

void check_chunks(Survey& survey, Crew& crew) {
  ValidationReport& report = survey.report;
  // What the metadata has, the leader knows already.
  if (!crew.leads()) survey.findings.clear();
  const std::vector<std::string> results = crew.gather([&] {
    ChunkLoop(survey, crew).run();
    if (crew.leads()) return std::string();
    std::vector<std::uint64_t> counts;
    counts.reserve(report.arrays.size());
    for (const ValidatedArray& array : report.arrays) counts.push_back(array.chunks_checked);
    return packet_of(survey.findings.packet(), counts, report.bytes_checked);
  });
  for (std::size_t rank = 1; rank < results.size(); ++rank) {
    std::string findings;
    std::vector<std::uint64_t> counts;
    std::uint64_t bytes = 0;
    (PacketReader(results[rank]))(findings, counts, bytes);
    survey.findings.add_packet(findings);
    report.bytes_checked += bytes;
    for (std::size_t array = 0; array < counts.size(); ++array) {
      report.arrays.at(array).chunks_checked += counts[array];
      report.chunks_checked += counts[array];
    }
  }
}

}  // namespace omnizarr
