// A .npy file.
#include <algorithm>

#include "core/json_cursor.hpp"
#include "core/type_spelling.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tools/cli/npy.hpp"

namespace omnizarr::fuzz {
namespace {

/// The size of the magic, the version and the header's length in a file of version 1.
constexpr std::size_t npy_prelude = 10;

cli::NpyReader open_npy(const std::string& name, std::string_view content) {
  static const conformance::ScratchFolder folder;
  const std::string path = folder.path() + "/" + name;
  conformance::save_file(path, content);
  return cli::NpyReader(path);
}

std::string packed_bytes(const Block& block, const DataType& type) {
  return std::string(block.to_packed(type.size()).text());
}

void run_npy(std::string_view input) {
  std::optional<cli::NpyReader> file;
  if (!succeeds([&] { file.emplace(open_npy("input.npy", input)); })) return;
  const DataType& type = file->type();
  const Dims& shape = file->shape();
  const Dims origin(shape.size(), 0);
  Block whole = file->read(origin, shape);

  const std::string values = packed_bytes(whole, type);
  const cli::NpyReader copy = open_npy("copy.npy", cli::npy_header(type, to_shape(shape)) + values);
  require(copy.type() == type && copy.shape() == shape &&
              packed_bytes(copy.read(origin, shape), type) == values,
          "a file that is written reads the same", type.name());
  if (values.empty()) return;

  Random random = random_for(input);
  Dims start;
  Dims count;
  for (const std::int64_t length : shape) {
    const std::size_t first = below(random, static_cast<std::size_t>(length));
    start.push_back(static_cast<std::int64_t>(first));
    count.push_back(static_cast<std::int64_t>(1 + below(random, length - first)));
  }
  whole.view = whole.view.box(start, count);
  require(packed_bytes(file->read(start, count), type) == packed_bytes(whole, type),
          "a partial read equals that part of a whole read");
}

/// A file of each type that the samples have.
Seeds npy_seeds(const Samples& samples) {
  Seeds seeds;
  for (const Files& files : samples.stores) {
    if (!files.contains(".zarray")) continue;
    succeeds([&] {
      const DataType type = parse_v2_type(JsonCursor::parse(files.at(".zarray"))["dtype"]).type;
      if (type.size() > 100) return;
      std::string file = cli::npy_header(type, {2, 3});
      for (std::size_t i = 0; i < 6 * type.size(); ++i) file += static_cast<char>(i);
      seeds.push_back(file);
      std::replace(file.begin(), file.end(), '<', '>');
      seeds.push_back(file.replace(file.find("False"), 5, "True "));
    });
  }
  return seeds;
}

/// Mostly changes the header, and keeps its stated length right.
void mutate_npy(std::string& input, std::string_view donor, Random& random) {
  const std::size_t end = input.find('\n', npy_prelude);
  if (end == std::string::npos || below(random, 4) == 0) return mutate_binary(input, donor, random);
  std::string header =
      input.substr(npy_prelude, input.find_last_not_of(' ', end - 1) + 1 - npy_prelude);
  (below(random, 4) == 0 ? mutate_json : mutate_bytes)(header, donor, random);
  input.replace(npy_prelude, end - npy_prelude, header);
  input[npy_prelude - 2] = static_cast<char>(header.size() + 1);
  input[npy_prelude - 1] = static_cast<char>((header.size() + 1) >> 8);
}

}  // namespace

const Target npy_target{"npy", run_npy, npy_seeds, mutate_npy};

}  // namespace omnizarr::fuzz
