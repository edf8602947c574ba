#include "zarr/ops/convert/plan.hpp"

#include <algorithm>
#include <cmath>

#include "codecs/chain_builder.hpp"
#include "zarr/ops/common/tiling.hpp"
#include "zarr/ops/convert/blosc_wrapping.hpp"
#include "zarr/ops/join/mosaic.hpp"

namespace omnizarr {
namespace {

constexpr double mebibyte = 1 << 20;
/// The rest is left for the allocator's slack and the codecs' own state.
constexpr double usable_share = 0.875;
constexpr double share_for_shards = 0.25;
/// What a compressor keeps between chunks at its usual levels. It keeps less for small chunks.
constexpr double usual_compressor_bytes = 2 * mebibyte;
/// Each is an open file.
constexpr double most_open_shards = 256;

struct Limits {
  double bytes;
  unsigned threads;
  /// The most that are worth having in flight; 0 between local files.
  unsigned requests;
  bool sparse;
  /// The shape of the largest portion.
  Dims extent;
};

class PassPlanner {
 public:
  /// `tile` is that of the elements in a tile, and is empty for a pass that holds no tile.
  PassPlanner(const ReadCost& read, const ArrayMetadata& output, const Footprint& elements,
              const Footprint& tile, const Limits& limits)
      : read_(read),
        shape_(limits.extent),
        grid_(OutputGrid::of(output)),
        limits_(limits),
        tile_footprint_(tile),
        piece_bytes_(elements.bytes_in(grid_.piece)),
        batch_bytes_(std::min(mebibyte, limits.bytes / 64)),
        compressor_bytes_(grid_.piece_codecs->has_bytes_codecs()
                              ? std::min(2 * piece_bytes_, usual_compressor_bytes)
                              : 0) {
    // One thread's codec state comes on top of the cap, so it limits only the further threads.
    limits_.bytes += read.state_bytes + compressor_bytes_;
    thread_bytes_ =
        compressor_bytes_ +
        std::max(read.scratch_bytes, coding_bytes(*grid_.piece_codecs, grid_.piece, elements));
    if (tile.fixed_bytes == 0) thread_bytes_ += piece_bytes_;
    if (grid_.sharding != nullptr) {
      index_bytes_ = 2 * static_cast<double>(grid_.sharding->index_read(grid_.stored).length);
      thread_bytes_ += std::max(batch_bytes_, 2 * piece_bytes_) + index_bytes_;
    }
  }

  double least_bytes() const {
    return thread_bytes_ - read_.state_bytes - compressor_bytes_ + worker_bytes(grid_.piece);
  }

  /// Fewer threads leave more memory for the tile, which may save more than they would.
  std::optional<Pass> best() const {
    std::optional<Pass> best;
    const auto time_of = [](const Pass& pass) { return (pass.reads_per_chunk + 2) / pass.threads; };
    const double affordable = (limits_.bytes - worker_bytes(grid_.piece)) / thread_bytes_;
    for (auto threads = static_cast<unsigned>(std::clamp<double>(affordable, 0, limits_.threads));
         threads != 0 && (!best || best->reads_per_chunk > 1); threads /= 2) {
      const Pass pass = with_threads(threads);
      if (!best || time_of(pass) < time_of(*best)) best = pass;
    }
    return best;
  }

 private:
  double shards_touched(const Dims& tile) const {
    double count = 1;
    for (std::size_t axis = 0; axis < tile.size(); ++axis)
      count *=
          static_cast<double>(divide_up(std::min(tile[axis], shape_[axis]), grid_.stored[axis]));
    return std::max(count, 1.0);
  }

  /// How many shards stay open from one tile to the next.
  double open_shards(const Dims& tile) const {
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      if (tile[axis] < std::min(grid_.stored[axis], shape_[axis])) return shards_touched(tile);
    }
    return 0;
  }

  double worker_bytes(const Dims& tile) const {
    return tile_footprint_.bytes_in(clipped(tile, shape_)) + open_shards(tile) * index_bytes_;
  }

  Pass with_threads(unsigned threads) const {
    const double spare = limits_.bytes - threads * thread_bytes_ - worker_bytes(grid_.piece);
    const auto width = static_cast<unsigned>(std::clamp<double>(
        threads + spare / 2 / thread_bytes_, threads, std::max(threads, limits_.requests)));
    const double room = limits_.bytes - width * thread_bytes_;
    const double shared_bytes = grid_.sharding != nullptr ? 4 * threads * piece_bytes_ : 0;
    const double ample_bytes = std::max(std::min(4 * mebibyte, room / width), shared_bytes);
    Pass pass{.tile = choose_tile({shape_,
                                   grid_.piece,
                                   grid_.stored,
                                   {read_.unit},
                                   limits_.sparse,
                                   ample_bytes / (piece_bytes_ / volume(grid_.piece))},
                                  [&](const Dims& tile) {
                                    return worker_bytes(tile) <= room &&
                                           open_shards(tile) <= most_open_shards;
                                  }),
              .threads = threads,
              .width = width};
    pass.workers = static_cast<unsigned>(
        std::clamp<double>(std::min(room / std::max(worker_bytes(pass.tile), 1.0),
                                    most_open_shards / std::max(open_shards(pass.tile), 1.0)),
                           1, width));
    // The shards of a tile are written side by side; with few of them, each must feed more threads.
    // Workers share the threads only while there are units for all, so each counts on its own.
    const double units = std::ceil(
        volume(shape_) / std::max({volume(pass.tile, shape_), volume(grid_.stored, shape_), 1.0}));
    const double side_by_side =
        std::clamp<double>(units, 1, pass.workers) * shards_touched(pass.tile);
    pass.batch = static_cast<std::uint64_t>(
        std::max({1.0, batch_bytes_ / piece_bytes_, 2 * width / side_by_side}));
    pass.chunk_bytes = thread_bytes_;
    pass.bytes_for_chunks = limits_.bytes - pass.workers * worker_bytes(pass.tile);
    pass.reads_per_chunk = reads_per_chunk(shape_, pass.tile, read_.unit);
    pass.tile_text_bytes = tile_footprint_.text_in(clipped(pass.tile, shape_));
    return pass;
  }

  const ReadCost& read_;
  Dims shape_;
  OutputGrid grid_;
  Limits limits_;
  Footprint tile_footprint_;
  double piece_bytes_;
  double batch_bytes_;
  double compressor_bytes_;
  double thread_bytes_ = 0;
  double index_bytes_ = 0;
};

Transplant possible_transplant(const std::optional<ChunkForm>& had,
                               const std::optional<ChunkForm>& wanted) {
  if (!had || !wanted || had->type != wanted->type || had->shape != wanted->shape)
    return Transplant::none;
  if (is_same_encoding(had->encoding, wanted->encoding, had->type)) return Transplant::same_bytes;
  if (is_zlib_to_blosc(*had, wanted->encoding)) return Transplant::zlib_to_blosc;
  return is_zlib_to_gzip(had->encoding, wanted->encoding, had->type) ? Transplant::zlib_to_gzip
                                                                     : Transplant::none;
}

void plan_transplants(const ArrayState& source, const ArrayState& output, TransferPlan& plan) {
  const std::optional<ChunkForm> wanted = ChunkForm::of(output);
  const Mosaic* const mosaic = Mosaic::of(source);
  if (mosaic == nullptr) {
    plan.transplant = possible_transplant(ChunkForm::of(source), wanted);
    return;
  }
  for (const MosaicPiece& piece : mosaic->plan().pieces) {
    const Transplant kind = possible_transplant(piece.chunk_form(), wanted);
    plan.piece_transplants.push_back(kind);
    if (kind != Transplant::none) plan.transplant = kind;
  }
}

/// The chunks of a spill lie within the tiles of both passes: as long as the source's where those
/// are the shorter, and otherwise as long as the second pass's `tile`.
Dims spill_chunks(const Dims& shape, const Dims& read_unit, const Dims& tile,
                  const Footprint& footprint, double most_bytes) {
  const auto first_pass_fits = [&](const Dims& box) {
    return footprint.bytes_in(clipped(box, shape)) <= most_bytes;
  };
  Dims first = read_unit;
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t axis = first.size(); axis-- > 0;) {
      if (first[axis] > std::min(tile[axis], shape[axis]) / 2) continue;
      first[axis] *= 2;
      grew |= first_pass_fits(first);
      if (!first_pass_fits(first)) first[axis] /= 2;
    }
  }
  for (std::size_t axis = 0; axis < first.size(); ++axis)
    first[axis] = std::min({first[axis], tile[axis], shape[axis]});
  return first;
}

ArrayMetadata spill_array(const ArrayMetadata& source, Dims chunks, const Footprint& footprint,
                          double most_bytes, const Context& context) {
  while (volume(chunks) > 1 && footprint.bytes_in(chunks) > most_bytes) {
    std::int64_t& longest = *std::max_element(chunks.begin(), chunks.end());
    longest = divide_up(longest, 2);
  }
  const JsonCursor fastest =
      JsonCursor::parse(R"([{"name": "blosc", "configuration": {"cname": "lz4", "clevel": 1}}])");
  return {.shape = source.shape,
          .grid = ChunkGrid::regular(chunks),
          .keys = {.prefix = "", .separator = '/'},
          .codecs = ChainBuilder::parse_v3(fastest, source.codecs->elements(), chunks,
                                           {Access::of(context).options, true})};
}

/// Costs are in reads of the whole source.
void spill_if_cheaper(const ArrayMetadata& source, const ReadCost& read, const StoredValues& survey,
                      const ArrayMetadata& output, const Footprint& output_elements,
                      const Footprint& output_tile, const Limits& limits, const Context& context,
                      TransferPlan& plan) {
  constexpr double cost_of_writing = 1;
  constexpr double cost_of_reading_back = 0.5;
  constexpr double bytes_per_file_overhead = 64 << 10;
  if (plan.pass.reads_per_chunk <= 1 + cost_of_writing + cost_of_reading_back) return;
  const double element_bytes = survey.element_bytes;
  const Footprint& footprint = survey.footprint;
  const Dims chunks =
      spill_chunks(limits.extent, read.unit, plan.pass.tile, footprint, limits.bytes / 2);
  ArrayMetadata spill =
      spill_array(source, chunks, footprint, std::min(4 * mebibyte, limits.bytes / 32), context);
  const ReadCost read_back = read_cost(spill, footprint);
  const auto first = PassPlanner(read, spill, footprint, footprint, limits).best();
  const auto second = PassPlanner(read_back, output, output_elements, output_tile, limits).best();
  if (!first || !second) return;
  const double overhead = 1 + bytes_per_file_overhead / (volume(read_back.unit) * element_bytes);
  const double source_overhead =
      1 + bytes_per_file_overhead / 8 / (volume(read.unit) * element_bytes);
  const double cost =
      first->reads_per_chunk + (cost_of_writing + cost_of_reading_back * second->reads_per_chunk) *
                                   overhead / source_overhead;
  if (cost >= plan.pass.reads_per_chunk) return;
  plan.spill = std::move(spill);
  plan.spill_pass = *first;
  plan.pass = *second;
}

}  // namespace

OutputGrid OutputGrid::of(const ArrayMetadata& array) {
  const Dims stored = array.grid.largest_chunk();
  const Sharding* sharding = plain_sharding(*array.codecs);
  if (sharding == nullptr) return {stored, stored, array.codecs.get(), nullptr};
  return {sharding->inner_shape(), stored, &sharding->inner_codecs(), sharding};
}

TransferPlan plan_transfer(const ArrayState& source, const StoredValues& survey,
                           const ArrayState& output, bool is_cast_checked, const Division& division,
                           const ConvertOptions& options, bool writes_files) {
  const DataType& type = output.metadata.type();
  const double element_bytes =
      type.is_variable_length() ? survey.element_bytes : static_cast<double>(type.size());
  TransferPlan plan{.element_bytes = element_bytes};
  plan_transplants(source, output, plan);
  plan.pass.tile = OutputGrid::of(output.metadata).stored;
  if (division.whole().elements == 0) return plan;

  const auto memory = static_cast<double>(options.memory_bytes);
  const unsigned output_requests = output.chunks->concurrent_requests();
  const bool holds_shards = !writes_files && OutputGrid::of(output.metadata).sharding != nullptr;
  const double share = usable_share - (holds_shards ? share_for_shards : 0);
  if (holds_shards) plan.shard_bytes = static_cast<std::uint64_t>(share_for_shards * memory);
  const Limits limits{share * memory, Access::of(options.context).scheduler.threads(),
                      std::max(source.chunks->concurrent_requests(), output_requests),
                      division.is_sparse(),
                      division.is_sparse() ? output.metadata.shape : division.cell()};
  const ReadCost read = read_cost(source, survey.footprint);
  const bool copies = plan.transplant != Transplant::none;
  const Footprint elements =
      type.is_variable_length() ? survey.footprint : Footprint{element_bytes};
  Footprint tile = copies ? Footprint() : elements;
  if (is_cast_checked) tile.fixed_bytes += survey.footprint.fixed_bytes;
  const PassPlanner planner(read, output.metadata, elements, tile, limits);
  const std::optional<Pass> pass = planner.best();
  if (!pass) {
    throw Error(
        Errc::limit_exceeded,
        fmt::format("going from chunks of {} to chunks of {} takes at least {:.0f} MiB of memory, "
                    "but the cap is {:.4g} MiB; raise it, or ask for smaller chunks",
                    to_string(source.metadata.read_chunk_shape()),
                    to_string(OutputGrid::of(output.metadata).piece),
                    std::ceil(planner.least_bytes() / share / mebibyte),
                    static_cast<double>(options.memory_bytes) / mebibyte),
        source.node->location().shown);
  }
  plan.pass = *pass;
  if (copies) {
    plan.pass.reads_per_chunk = 1;
  } else {
    spill_if_cheaper(source.metadata, read, survey, output.metadata, elements, tile, limits,
                     options.context, plan);
  }
  return plan;
}

ConvertedArray report_of_plan(const TransferPlan& plan, const Division& division, std::string path,
                              std::string metadata) {
  using Method = ConvertedArray::Method;
  const Method method = plan.transplant != Transplant::none ? Method::copy
                        : plan.spill                        ? Method::spill
                                                            : Method::recode;
  return {std::move(path), std::move(metadata), method,
          (plan.spill ? plan.spill_pass : plan.pass).reads_per_chunk * division.reads_per_chunk()};
}

}  // namespace omnizarr
