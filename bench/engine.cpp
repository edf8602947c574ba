// Times omnizarr on a workload, through the public API, as time_peer.py times the peers.
// Usage: bench_engine ARRAY RUNS OPERATION...
// Prints a JSON object with the best time of each operation, in seconds. The operations take turns,
// so that a slow spell of the machine falls on all of them.
// Or: bench_engine --memory ARRAY OPERATION
// Prints the bytes that one read took beyond its output and its indices, and the bytes of a chunk.
#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "bench/selections.hpp"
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

Elements read_new(const Array& array, const Selection& selection) {
  const Shape shape = array.shape_of(selection);
  Elements out(array.data_type(), to_dims(shape));
  array.read_into(selection, {out.view().data, array.data_type(), shape});
  return out;
}

/// An array that zarr-python wrote, and the values that it must hold.
class Workload {
 public:
  explicit Workload(const std::string& path)
      : path_(path),
        array_(open_array(path)),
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

  double read(const Selection& selection, const Context& context = {}) const {
    return read_from([&] { return open_array(path_, {.context = context}); }, selection);
  }

  /// Times a read of lists or of points, and checks each element by its position.
  double read_scattered(const std::string& operation) const {
    const Selection selection = selection_for(operation, path_, shape_.size());
    std::optional<Elements> out;
    const double seconds = seconds_of([&] { out = read_new(open_array(path_), selection); });
    const View& found = out->view();
    for (std::int64_t number = 0; number < product(found.shape); ++number) {
      const Dims place = unravel(number, found.shape);
      const std::byte* expected = truth_.view().data;
      for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        const std::int64_t at = place[operation == "points" ? 0 : axis];
        const auto listed = selection[axis].positions();
        expected += (listed.empty() ? at : listed[at]) * truth_.view().strides[axis];
      }
      if (std::memcmp(found.data + number * type_.size(), expected, type_.size()) != 0)
        fail(Errc::corrupt_data, "omnizarr gave wrong values");
    }
    return seconds;
  }

  /// Each window is dropped before the next is read, so a second pass checks them.
  double read_windows() const {
    const std::vector<Selection> boxes = windows_of(array_.shape());
    const double seconds = seconds_of([&] {
      const Array array = open_array(path_);
      for (const Selection& box : boxes) read_new(array, box);
    });
    for (const Selection& box : boxes) require_right(read_new(array_, box).view(), box);
    return seconds;
  }

  double read_crops() const {
    const std::vector<Selection> boxes = windows_of(array_.shape());
    std::vector<ReadResult<std::uint16_t>> crops;
    const double seconds =
        seconds_of([&] { crops = read_batch<std::uint16_t>(open_array(path_), boxes); });
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      if (const auto& error = crops[i].error) throw Error(*error);
      auto* const data = reinterpret_cast<std::byte*>(crops[i].values.data());
      require_right(View::packed(data, to_dims(crops[i].values.shape()), type_.size()), boxes[i]);
    }
    return seconds;
  }

  double write(const Context& context = {}) const {
    const std::string copy = parent_path(path_) + "/written";
    remove_tree(copy);
    const std::string document = array_.metadata().dump();
    return write_to([&] { return create_array(copy, {.metadata = document, .context = context}); });
  }

  /// Times opening the array and reading its first chunk.
  double open_and_read_chunk() const {
    const Selection chunk = array_.chunk_selection(ChunkIndex(array_.rank(), 0));
    return best_of(200, [&] { return read(chunk); });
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
    require_right(out.view(), selection);
    return seconds;
  }

  double memory_write() const {
    const auto store = memory_store();
    const std::string document = array_.metadata().dump();
    return write_to([&] { return create_array(store, "", {.metadata = document}); });
  }

  double memory_read() const {
    const auto store = memory_store();
    const Array array = create_array(store, "", {.metadata = array_.metadata().dump()});
    array.write({}, values());
    return read_from([&] { return open_array(store, ""); }, {});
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

  /// A virtual machine may return memory to its host once it has been free for a few seconds, and
  /// touching it then costs many times more. So memory is touched and freed before the first run.
  void warm_free_memory() const {
    const Buffer memory(static_cast<std::size_t>(product(shape_, 2 * element_size(type_))));
    for (std::size_t at = 0; at < memory.size(); at += 4096) memory.data()[at] = std::byte{1};
  }

 private:
  ConstArrayView values() const { return {truth_.view().data, type_, array_.shape()}; }

  template <class Open>
  double read_from(const Open& open, const Selection& selection) const {
    std::optional<Elements> out;
    const double seconds = seconds_of([&] { out = read_new(open(), selection); });
    require_right(out->view(), selection);
    return seconds;
  }

  template <class Create>
  double write_to(const Create& create) const {
    std::optional<Array> array;
    const double seconds = seconds_of([&] { array.emplace(create()).write({}, values()); });
    read_from([&] { return *array; }, {});
    return seconds;
  }

  void require_right(const View& found, const Selection& selection) const {
    const View expected = truth_.view().select(ResolvedSelection(selection, shape_).region());
    for_each_row(expected.as_const(), found, [&](const Row& row) {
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
  DataType type_;
  Dims shape_;
  Elements truth_;
};

/// The most memory that the process has had resident. getrusage would count its parent's too.
std::int64_t peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return 1024 * std::stoll(line.substr(6));
  }
  fail(Errc::unsupported, "/proc/self/status has no VmHWM");
}

/// The process must have done nothing else. Its own code and libraries count as extra memory.
void print_memory(const std::string& path, const std::string& operation) {
  const Array array = open_array(path);
  const std::size_t size = array.data_type().size();
  const std::vector<Selection> selections =
      operation == "crops" ? windows_of(array.shape())
                           : std::vector<Selection>{selection_for(operation, path, array.rank())};
  if (operation == "crops") {
    for (const auto& crop : read_batch<std::uint16_t>(array, selections)) {
      if (crop.error) throw Error(*crop.error);
    }
  } else {
    read_new(array, selections[0]);
  }
  std::int64_t extra = peak_bytes();
  for (const Selection& selection : selections) {
    extra -= product(to_dims(array.shape_of(selection)), size);
    for (const Index& index : selection) extra -= std::ssize(std::as_bytes(index.positions()));
  }
  const Dims chunk = Access::of(array).state()->metadata.read_chunk_shape();
  fmt::print("{{\"extra\": {}, \"chunk\": {}}}\n", extra, product(chunk, size));
}

void run(const std::string& path, int runs, const std::vector<std::string>& operations) {
  const Workload workload(path);
  const std::map<std::string, std::function<double()>> measures{
      {"read", [&] { return workload.read({}); }},
      {"check", [&] { return workload.read({}); }},
      {"write", [&] { return workload.write(); }},
      {"windows", [&] { return workload.read_windows(); }},
      {"crops", [&] { return workload.read_crops(); }},
      {"points", [&] { return workload.read_scattered("points"); }},
      {"rows", [&] { return workload.read_scattered("rows"); }},
      {"columns", [&] { return workload.read_scattered("columns"); }},
      {"strided", [&] { return workload.read(parse_selection("::2,::3,::4")); }},
      {"open", [&] { return workload.open_and_read_chunk(); }},
      {"4-rows", [&] { return workload.read_rows(4); }},
      {"40-rows", [&] { return workload.read_rows(40); }},
      {"read-1", [&] { return workload.read({}, Context({.threads = 1})); }},
      {"read-2", [&] { return workload.read({}, Context({.threads = 2})); }},
      {"codec-read-1", [&] { return workload.codec_loop(false, Context({.threads = 1})); }},
      {"codec-read-2", [&] { return workload.codec_loop(false, Context({.threads = 2})); }},
      {"write-1", [&] { return workload.write(Context({.threads = 1})); }},
      {"write-2", [&] { return workload.write(Context({.threads = 2})); }},
      {"memory-read", [&] { return workload.memory_read(); }},
      {"memory-write", [&] { return workload.memory_write(); }},
      {"codec-read", [&] { return workload.codec_loop(false); }},
      {"codec-write", [&] { return workload.codec_loop(true); }},
  };
  if (operations[0] != "check" && !operations[0].starts_with("codec")) workload.warm_free_memory();
  std::map<std::string, double> best;
  for (int turn = 0; turn < runs; ++turn) {
    for (const std::string& operation : operations) {
      const double seconds = measures.at(operation)();
      best[operation] = turn == 0 ? seconds : std::min(best[operation], seconds);
    }
  }
  ObjectText results;
  for (const auto& [operation, seconds] : best) results.add(operation, fmt::format("{}", seconds));
  fmt::print("{}\n", results.line());
}

}  // namespace
}  // namespace omnizarr::bench

int main(int argc, char** argv) {
  try {
    if (argc < 4) throw std::invalid_argument("usage: bench_engine ARRAY RUNS OPERATION...");
    if (std::string_view(argv[1]) == "--memory") {
      omnizarr::bench::print_memory(argv[2], argv[3]);
    } else {
      omnizarr::bench::run(argv[1], std::stoi(argv[2]), {argv + 3, argv + argc});
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
