// The stores that https://github.com/zarr-developers/zarr_implementations expects of a writer.
// This is the only place that writes N5 and the 2020 draft of v3.
#include "core/bytes.hpp"
#include "core/chunk_grid.hpp"
#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_text.hpp"
#include "core/local_paths.hpp"
#include "core/os/status.hpp"
#include "core/text.hpp"
#include "core/url_text.hpp"
#include "omnizarr/group.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/generate_image.hpp"
#include "tools/cli/input_file.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

using StorePtr = std::shared_ptr<Store>;

constexpr std::uint64_t chunk_side = 100;

/// One of the arrays of a store, and its compressor as each format spells it.
struct Dataset {
  std::string_view name;
  std::string_view codec;
  std::string_view n5;
  /// The codec's configuration in the v3 draft. The codec's name is the first segment of `name`.
  std::string_view draft;
};

constexpr auto datasets = std::to_array<Dataset>({
    {"raw", "none", R"({"type": "raw"})", ""},
    {"gzip", "gzip:level=5", R"({"type": "gzip", "level": 5, "useZlib": false})",
     R"({"level": 5})"},
    {"zlib", "zlib:level=5", R"({"type": "gzip", "level": 5, "useZlib": true})", R"({"level": 5})"},
    {"blosc/lz4", "blosc:cname=lz4,clevel=5,shuffle=1",
     R"({"type": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1, "blocksize": 0})",
     R"({"cname": "lz4", "clevel": 5, "shuffle": 1, "blocksize": 0})"},
});

Shape chunk_shape() { return {chunk_side, chunk_side, 1}; }

Array write_array(const StorePtr& store, const Dataset& dataset, const ConstArrayView& values,
                  const Shape& chunks, Format format, char separator = '/') {
  Array array = create_array(store, std::string(dataset.name),
                             {.shape = values.shape,
                              .data_type = values.data_type,
                              .chunks = chunks,
                              .codecs = {std::string(dataset.codec)},
                              .format = format,
                              .separator = separator});
  // Some of the suite's readers fail on an absent chunk.
  array.write({}, values, {.store_fill_chunks = true, .stop = signal_stop()});
  return array;
}

void put_json(Store& store, const std::string& key, const ObjectText& document) {
  store.set(key, Bytes(document.text() + "\n"));
}

template <Format format>
void write_zarr(const StorePtr& store, const Image& image, char separator) {
  for (const Dataset& dataset : datasets) {
    if (format == Format::v3 && dataset.name == "zlib") continue;
    write_array(store, dataset, image, chunk_shape(), format, separator);
  }
}

/// Returns an N5 block: a header with the block's own shape, then its elements, clipped to the
/// image's bounds.
Bytes n5_block(const Dataset& dataset, const Image& image, const ChunkIndex& index) {
  const Shape& whole = image.shape();
  const std::uint64_t row = index[0] * chunk_side;
  const std::uint64_t column = index[1] * chunk_side;
  const Shape cut{std::min(chunk_side, whole[0] - row), std::min(chunk_side, whole[1] - column), 1};
  const Dims strides = packed_strides(to_dims(whole), 1);
  const ConstArrayView values{&image(row, column, index[2]),
                              DataType::of<std::uint8_t>(),
                              cut,
                              {strides.begin(), strides.end()}};
  const Array block = write_array(memory_store(), dataset, values, cut, Format::v2);

  Buffer header(4 + 4 * cut.size());
  store_be<std::uint16_t>(header.data(), 0);
  store_be<std::uint16_t>(header.data() + 2, cut.size());
  for (std::size_t axis = 0; axis < cut.size(); ++axis) {
    store_be<std::uint32_t>(header.data() + 4 + 4 * axis, cut[cut.size() - 1 - axis]);
  }
  return join(Parts{std::move(header), block.read_encoded_chunk({0, 0, 0}).value()});
}

void write_n5(const StorePtr& store, const Image& image, char /*separator*/) {
  const Dims shape = to_dims(image.shape());
  const Dims counts = ChunkGrid::regular(to_dims(chunk_shape())).chunk_counts(shape);
  put_json(*store, "attributes.json", ObjectText().add("n5", R"("2.0.0")"));
  put_json(*store, "blosc/attributes.json", ObjectText());
  for (const Dataset& dataset : datasets) {
    put_json(*store, fmt::format("{}/attributes.json", dataset.name),
             ObjectText()
                 .add("dimensions", to_string(reversed(shape)))
                 .add("blockSize", to_string(reversed(to_dims(chunk_shape()))))
                 .add("dataType", R"("uint8")")
                 .add("compression", std::string(dataset.n5)));
    for (std::int64_t position = 0; position < product(counts); ++position) {
      const ChunkIndex index = to_shape(unravel(position, counts));
      store->set(fmt::format("{}/{}/{}/{}", dataset.name, index[2], index[1], index[0]),
                 n5_block(dataset, image, index));
    }
  }
}

ObjectText draft_array_document(const Dataset& dataset, const Image& image, char separator) {
  ObjectText document;
  document.add("shape", to_string(image.shape()))
      .add("data_type", R"("u1")")
      .add("chunk_grid",
           fmt::format(R"({{"type": "regular", "chunk_shape": {}, "separator": "{}"}})",
                       to_string(chunk_shape()), separator))
      .add("chunk_memory_layout", R"("C")")
      .add("fill_value", "0")
      .add("extensions", "[]")
      .add("attributes", "{}");
  if (dataset.draft.empty()) return document;
  return document.add(
      "compressor",
      fmt::format(R"({{"codec": "https://purl.org/zarr/spec/codec/{}/1.0", "configuration": {}}})",
                  dataset.name.substr(0, dataset.name.find('/')), dataset.draft));
}

void write_draft(const StorePtr& store, const Image& image, char separator) {
  const std::string protocol = R"("https://purl.org/zarr/spec/protocol/core/3.0")";
  put_json(*store, "zarr.json",
           ObjectText()
               .add("zarr_format", protocol)
               .add("metadata_encoding", protocol)
               .add("metadata_key_suffix", R"(".json")")
               .add("extensions", "[]"));
  for (const char* group : {"meta/root.group.json", "meta/root/blosc.group.json"}) {
    put_json(*store, group, ObjectText().add("attributes", "{}"));
  }
  for (const Dataset& dataset : datasets) {
    put_json(*store, fmt::format("meta/root/{}.array.json", dataset.name),
             draft_array_document(dataset, image, separator));
    // The draft's chunks are those of v2, under other keys.
    const Array array = write_array(memory_store(), dataset, image, chunk_shape(), Format::v2);
    array.list_chunks([&](const ChunkIndex& index, std::uint64_t /*size*/) {
      store->set(fmt::format("data/root/{0}/c{2}{1}{3}{1}{4}", dataset.name, separator, index[0],
                             index[1], index[2]),
                 array.read_encoded_chunk(index).value());
    });
  }
}

struct Layout {
  std::string_view name;
  std::string_view root_document;  ///< A folder is replaced only if it has this file.
  void (*write)(const StorePtr&, const Image&, char separator);
  char separator;
};

constexpr auto layouts = std::to_array<Layout>({
    {"omnizarr_flat.zr", ".zgroup", write_zarr<Format::v2>, '.'},
    {"omnizarr_nested.zr", ".zgroup", write_zarr<Format::v2>, '/'},
    {"omnizarr.zarr", "zarr.json", write_zarr<Format::v3>, '/'},
    {"omnizarr.n5", "attributes.json", write_n5, '/'},
    {"omnizarr_flat.zr3", "zarr.json", write_draft, '.'},
    {"omnizarr_nested.zr3", "zarr.json", write_draft, '/'},
});

/// Whether an earlier store is at `path`. Throws if something else is.
bool holds_earlier_store(const std::string& path, const Layout& layout) {
  const StorePtr store = directory_store(path);
  if (store->open(layout.root_document, {})) return true;
  const std::optional<FileStatus> status = status_of(path);
  bool is_taken = status && !status->is_folder();
  if (status && status->is_folder()) {
    store->list_all("", [&](const StoreEntry& entry) {
      is_taken = !is_temporary_name(entry.name);
      return !is_taken;
    });
  }
  if (is_taken) {
    throw Error(Errc::already_exists,
                fmt::format("something is there that has no {}, and so is not an earlier store",
                            layout.root_document),
                path);
  }
  return false;
}

void generate(const std::string& folder, const std::optional<std::string>& image_path) {
  const Image image = image_path ? load_image(*image_path) : built_in_image();
  if (folder.empty()) fail(Errc::invalid_argument, "the path is empty");
  const auto path_of = [&](const Layout& layout) {
    return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", layout.name);
  };
  for (const Layout& layout : layouts) {
    if (holds_earlier_store(path_of(layout), layout) && image_path)
      require_input_kept(path_on_disk(*image_path), path_of(layout));
  }
  for (const Layout& layout : layouts) {
    write_output_folder(
        path_of(layout), [&] { return holds_earlier_store(path_of(layout), layout); },
        [&](const std::string& staged) {
          layout.write(directory_store(staged), image, layout.separator);
        });
    print(printable(without_secrets(path_of(layout))) + "\n");
  }
}

}  // namespace

void add_generate(CommandLine& line) {
  struct Arguments {
    std::string folder;
    std::optional<std::string> image;
  };
  const auto arguments = std::make_shared<Arguments>();
  line.add("generate", "Write one image in the six stores that zarr_implementations expects")
      .argument("DIR", arguments->folder, "Where the stores go; earlier ones are replaced")
      .argument("--from", arguments->image,
                "A PNG file, or a .npy file of uint8 with three axes; by default a built-in "
                "pattern of 512 x 512 x 3")
      .examples({"generate data", "generate data --from data/reference_image.png"})
      .runs([arguments](const Context& /*context*/) {
        generate(arguments->folder, arguments->image);
        return exit_done;
      });
}

}  // namespace omnizarr::cli
