// Times omnizarr on a workload, through the public API, as time_peer.py times the peers.
// Usage: bench_engine ARRAY RUNS OPERATION...
// Prints a JSON object with the best time of each operation, in seconds. The operations take turns,
// so that a slow spell of the machine falls on all of them.
#include <fmt/format.h>
#include <sys/resource.h>

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "bench/timing.hpp"
#include "codecs/sharding.hpp"
#include "core/buffer_pool.hpp"
#include "core/copy.hpp"
#include "core/file_blob.hpp"
#include "core/json_text.hpp"
#include "core/os/folder.hpp"
#include "core/selection.hpp"
#include "core/text.hpp"
#include "omnizarr/omnizarr.hpp"
#include "zarr/engine/delivery.hpp"
#include "zarr/handles/handles.hpp"

namespace omnizarr::bench {
namespace {

/// An array that zarr-python wrote, and the values that it must hold.
class Workload {
 public:
  explicit Workload(const std::string& path)
      : path_(path),
        array_(open_array(path)),
        document_(array_.metadata().dump()),
        type_(array_.data_type()),
        shape_(to_dims(array_.shape())),
        truth_(type_, shape_) {
    const auto file = open_file_blob(path + ".values");
    if (!file) fail(Errc::not_found, "{}.values is missing", path);
    if (!type_.is_variable_length()) {
      file->read_into(0, {truth_.view().data, file->size()});
      return;
    }
    const Bytes text = file->read(0, file->size() - 1);
    auto* next = reinterpret_cast<std::string*>(truth_.view().data);
    for (const std::string_view line : split(text.text(), '\n')) *next++ = line;
  }

  double read(const std::vector<Selection>& selections, const Context& context = {}) const {
    return read_from([&] { return open_array(path_, {.context = context}); }, selections);
  }

  double write(const Context& context = {}) const {
    const std::string copy = parent_path(path_) + "/written";
    remove_tree(copy);
    return write_to(
        [&] { return create_array(copy, {.metadata = document_, .context = context}); });
  }

  std::vector<Selection> windows() const {
    constexpr std::int64_t side = 48;
    const Dims steps{7919, 104729, 1299709};
    std::vector<Selection> boxes(500);
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      for (std::size_t axis = 0; axis < steps.size(); ++axis) {
        const std::int64_t low = static_cast<std::int64_t>(i) * steps[axis] % (shape_[axis] - side);
        boxes[i].push_back(range(low, low + side));
      }
    }
    return boxes;
  }

  /// Times opening the array and reading its first chunk.
  double open_and_read_chunk() const {
    const Selection chunk = array_.chunk_selection(ChunkIndex(array_.rank(), 0));
    return best_of(200, [&] { return read({chunk}); });
  }

  /// Times reading the first `rows` along axis 0, to find the cost per chunk. The output memory has
  /// been touched already; otherwise a small output would come from the pool, and only a large one
  /// from the kernel.
  double read_rows(std::int64_t rows) const {
    const Selection selection{range(0, rows)};
    const Shape shape = array_.shape_of(selection);
    const Elements out(type_, to_dims(shape));
    const auto read = [&] {
      open_array(path_).read_into(selection, {out.view().data, type_, shape});
    };
    const double seconds = best_of(5, [&] { return seconds_of(read); });
    require_right(out, selection);
    return seconds;
  }

  double memory_write() const {
    const auto store = memory_store();
    return write_to([&] { return create_array(store, "", {.metadata = document_}); });
  }

  double memory_read() const {
    const auto store = memory_store();
    const Array array = create_array(store, "", {.metadata = document_});
    array.write({}, values());
    return read_from([&] { return open_array(store, ""); }, {{}});
  }

  /// Times the bytes codecs alone, in memory and on the same threads, keeping every result. There
  /// is no store, no metadata and no gathering, and each chunk's content is prepared beforehand.
  /// This baseline is the only measurement that uses the library's private parts.
  double codec_loop(bool encoding, const Context& context = {}) const {
    const auto state = Access::of(array_).state();
    const CodecChain* chain = state->metadata.codecs.get();
    if (chain->sharding() != nullptr) chain = &chain->sharding()->inner_codecs();
    const ChunkGrid grid = ChunkGrid::regular(state->metadata.read_chunk_shape());
    const ChunkWalk walk(grid, shape_, Region::whole(shape_));
    const Block all = truth_.block();
    std::vector<Bytes> plain;
    std::vector<Bytes> encoded;
    for (std::uint64_t i = 0; i < walk.size(); ++i) {
      const ChunkPiece piece = walk[i];
      encoded.push_back(to_keep(chain->encode({all.view.box(piece.offset, piece.shape)}, {})));
      plain.push_back(chain->decode_bytes(encoded.back(), chain->serialized_size(piece.shape), {}));
    }
    std::vector<std::size_t> offsets{0};
    for (const Bytes& chunk : plain) offsets.push_back(offsets.back() + chunk.size());
    std::vector<Bytes> results;
    Buffer out;
    const auto run_codecs = [&] {
      if (!encoding) out = Buffer(offsets.back());
      Access::of(context).scheduler.parallel_for(walk.size(), [&](std::uint64_t i) {
        results[i] = encoding
                         ? to_keep(chain->encode_bytes(plain[i], {}))
                         : chain->decode_bytes(encoded[i], {plain[i].size(), true}, {},
                                               out.span().subspan(offsets[i], plain[i].size()));
      });
    };
    // The preparation has taken all free memory. A later run finds some to reuse, as the engine
    // does.
    return best_of(3, [&] {
      results.assign(walk.size(), {});
      out = {};
      return seconds_of(run_codecs);
    });
  }

 private:
  ConstArrayView values() const { return {truth_.view().data, type_, array_.shape()}; }

  template <class Open>
  double read_from(const Open& open, const std::vector<Selection>& selections) const {
    std::optional<Elements> out;
    const double seconds = seconds_of([&] {
      const Array array = open();
      for (const Selection& selection : selections) {
        const Shape shape = array.shape_of(selection);
        array.read_into(selection, {out.emplace(type_, to_dims(shape)).view().data, type_, shape});
      }
    });
    require_right(*out, selections.back());
    return seconds;
  }

  template <class Create>
  double write_to(const Create& create) const {
    std::optional<Array> array;
    const double seconds = seconds_of([&] { array.emplace(create()).write({}, values()); });
    read_from([&] { return *array; }, {{}});
    return seconds;
  }

  void require_right(const Elements& found, const Selection& selection) const {
    const View expected = truth_.view().select(ResolvedSelection(selection, shape_).region());
    for_each_row(expected.as_const(), found.view(), [&](const Row& row) {
      const bool is_packed = row.from_stride == row.to_stride && !type_.is_variable_length();
      for (std::int64_t i = 0; i < (is_packed ? 1 : row.count); ++i) {
        const std::byte* left = row.from + i * row.from_stride;
        const std::byte* right = row.to + i * row.to_stride;
        const bool equal =
            type_.is_variable_length()
                ? *reinterpret_cast<const std::string*>(left) ==
                      *reinterpret_cast<const std::string*>(right)
                : std::memcmp(left, right,
                              type_.size() * static_cast<std::size_t>(is_packed ? row.count : 1)) ==
                      0;
        if (!equal) fail(Errc::corrupt_data, "omnizarr gave wrong values");
      }
    });
  }

  std::string path_;
  Array array_;
  std::string document_;
  DataType type_;
  Dims shape_;
  Elements truth_;
};

/// The peak memory of a whole read beyond its output, in a process that has done nothing else.
double extra_bytes_of_read(const std::string& path) {
  const Array array = open_array(path);
  const Elements out(array.data_type(), to_dims(array.shape()));
  array.read_into({}, {out.view().data, array.data_type(), array.shape()});
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1024 * static_cast<double>(usage.ru_maxrss) -
         static_cast<double>(array.size() * array.data_type().size());
}

void run(const std::string& path, int runs, const std::vector<std::string>& operations) {
  ObjectText results;
  if (operations[0] == "extra-bytes")
    results.add(operations[0], fmt::format("{}", extra_bytes_of_read(path)));
  const Workload workload(path);
  const std::map<std::string, std::function<double()>> measures{
      {"read", [&] { return workload.read({{}}); }},
      {"write", [&] { return workload.write(); }},
      {"windows", [&] { return workload.read(workload.windows()); }},
      {"strided", [&] { return workload.read({parse_selection("::2,::3,::4")}); }},
      {"open", [&] { return workload.open_and_read_chunk(); }},
      {"4-rows", [&] { return workload.read_rows(4); }},
      {"40-rows", [&] { return workload.read_rows(40); }},
      {"read-1", [&] { return workload.read({{}}, Context({.threads = 1})); }},
      {"read-2", [&] { return workload.read({{}}, Context({.threads = 2})); }},
      {"codec-read-1", [&] { return workload.codec_loop(false, Context({.threads = 1})); }},
      {"codec-read-2", [&] { return workload.codec_loop(false, Context({.threads = 2})); }},
      {"write-1", [&] { return workload.write(Context({.threads = 1})); }},
      {"write-2", [&] { return workload.write(Context({.threads = 2})); }},
      {"memory-read", [&] { return workload.memory_read(); }},
      {"memory-write", [&] { return workload.memory_write(); }},
      {"codec-read", [&] { return workload.codec_loop(false); }},
      {"codec-write", [&] { return workload.codec_loop(true); }},
  };
  std::map<std::string, double> best;
  for (int turn = 0; turn < runs; ++turn) {
    for (const std::string& operation : operations) {
      if (results.get(operation)) continue;
      const double seconds = measures.at(operation)();
      best[operation] = turn == 0 ? seconds : std::min(best[operation], seconds);
    }
  }
  for (const auto& [operation, seconds] : best) results.add(operation, fmt::format("{}", seconds));
  fmt::print("{}\n", results.line());
}

}  // namespace
}  // namespace omnizarr::bench

int main(int argc, char** argv) {
  try {
    if (argc < 4) throw std::invalid_argument("usage: bench_engine ARRAY RUNS OPERATION...");
    omnizarr::bench::run(argv[1], std::stoi(argv[2]), {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
