// What a user types to make an array: a JSON list of the format, the data type, the fill value, the
// shape, the chunks, the shards, and any number of codecs, each as on the command line.
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tests/fuzz/store_checks.hpp"
#include "tools/cli/arguments.hpp"

namespace omnizarr::fuzz {
namespace {

constexpr std::size_t first_codec = 6;

ArrayOptions parse_request(std::string_view input) {
  std::vector<std::string> words;
  for (const JsonCursor& item : JsonCursor::parse(input).items()) {
    words.push_back(item.is_string() ? item.string() : item.text());
  }
  words.resize(std::max(words.size(), first_codec));
  succeeds([&] { cli::parse_size(words[2], "--memory"); });
  const auto shape_at = [&](std::size_t at) {
    std::erase_if(words[at], [](char letter) { return letter == '[' || letter == ']'; });
    return cli::parse_shape(words[at], "--chunks");
  };
  return {.shape = shape_at(3),
          .data_type = DataType::parse(words[1]),
          .chunks = shape_at(4),
          .shards = shape_at(5),
          .codecs = {words.begin() + first_codec, words.end()},
          .fill_value = words[2],
          .format = words[0] == "2" ? Format::v2 : Format::v3,
          .context = Context(small_limits())};
}

void run_request(std::string_view input) {
  const std::shared_ptr<Store> store = memory_store();
  ArrayOptions options;
  if (!succeeds([&] { create_array(store, "new", options = parse_request(input)); })) return;
  const DataType& type = options.data_type;
  require(DataType::parse(type.name()) == type, "a type's name denotes it", type.name());
  const Array array = open_array(
      store, "new", {.mode = Mode::read_write, .strict = true, .context = options.context});
  require(array.shape() == options.shape && array.data_type() == type, "an array is as requested");
  Random random = random_for(input);
  check_new_array(array, random);
}

/// The request that would make each of the samples' arrays, as far as one can.
Seeds request_seeds(const Samples& samples) {
  Seeds seeds = {R"([3, "<f4", "NaN", "40x30", "4,3", [8, 6], "gzip:9", "crc32c"])",
                 R"([2, "S12", "", [9], "", "", "blosc:cname=zstd,clevel=3"])",
                 R"([2, "M8[ns]", "64KiB", [], "", "", "none"])"};
  for (const Files& files : samples.stores) {
    const bool is_v2 = files.contains(".zarray");
    if (!is_v2 && !files.contains("zarr.json")) continue;
    succeeds([&] {
      const JsonCursor array = JsonCursor::parse(files.at(is_v2 ? ".zarray" : "zarr.json"));
      std::vector<std::string> words = {is_v2 ? "2" : "3",
                                        array[is_v2 ? "dtype" : "data_type"].text(),
                                        array["fill_value"].text(),
                                        "[5, 7]",
                                        "[4, 6]",
                                        R"("")"};
      if (const JsonCursor codecs = array[is_v2 ? "filters" : "codecs"]; codecs.is_list()) {
        for (const JsonCursor& codec : codecs.items()) words.push_back(codec.text());
      }
      if (array["compressor"].is_object()) words.push_back(array["compressor"].text());
      seeds.push_back(list_text(words));
    });
  }
  return seeds;
}

}  // namespace

const Target request_target{"request", run_request, request_seeds, mutate_json};

}  // namespace omnizarr::fuzz
