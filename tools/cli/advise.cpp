#include "omnizarr/advise.hpp"

#include <array>
#include <memory>

#include "core/dims.hpp"
#include "core/error.hpp"
#include "core/json_text.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/input_file.hpp"

namespace omnizarr::cli {
namespace {

struct AdviseArguments {
  std::optional<std::string> path;
  std::optional<std::string> shape;
  std::string data_type;
  LayoutArguments layout;
  std::optional<std::string> target;
  std::optional<std::string> pattern;
  std::optional<std::uint64_t> axis;
  std::string whole_axes;
  std::vector<std::string> slices;
  std::optional<std::string> slices_file;
  std::optional<std::uint64_t> max_files;
  bool json = false;
};

AccessPattern::Kind parse_pattern(const std::string& name) {
  using enum AccessPattern::Kind;
  constexpr std::array<std::pair<std::string_view, AccessPattern::Kind>, 5> kinds{
      {{"sequential", sequential},
       {"sliding-window", sliding_window},
       {"block", block},
       {"sparse", sparse},
       {"random", random}}};
  for (const auto& [known, kind] : kinds) {
    if (known == name) return kind;
  }
  fail(Errc::invalid_argument,
       "--pattern: found \"{}\", expected sequential, sliding-window, block, sparse or random",
       name);
}

AdviceOptions options_of(const AdviseArguments& arguments) {
  AdviceOptions options;
  if (arguments.target) options.target_bytes = parse_size(*arguments.target, "--target");
  if (arguments.axis && !arguments.pattern) fail(Errc::invalid_argument, "--axis needs --pattern");
  if (arguments.pattern)
    options.pattern = {parse_pattern(*arguments.pattern), arguments.axis.value_or(0)};
  const Shape whole = parse_shape(arguments.whole_axes, "--whole");
  options.whole_axes.assign(whole.begin(), whole.end());
  for (const std::string& slice : arguments.slices)
    options.selections.push_back(with_step("--slice", [&] { return parse_selection(slice); }));
  if (const auto& path = arguments.slices_file) {
    for (const std::string& line : read_lines(*path))
      options.selections.push_back(with_key(*path, [&] { return parse_selection(line); }));
  }
  options.max_files = arguments.max_files.value_or(options.max_files);
  return options;
}

/// The advice, and the type that it is for.
std::pair<Advice, DataType> get_advice(const AdviseArguments& arguments, const Context& context) {
  const AdviceOptions options = options_of(arguments);
  const bool describes_array =
      arguments.shape || !arguments.data_type.empty() || arguments.layout.any_given();
  if (arguments.path ? describes_array : !arguments.shape || arguments.data_type.empty())
    fail(Errc::invalid_argument, "give either the PATH of an array, or --shape and --dtype");
  if (arguments.path) {
    const Array array = open_array(*arguments.path, {.context = context});
    return {advise(array, options), array.data_type()};
  }
  ArrayOptions array = arguments.layout.parse();
  array.shape = parse_shape(*arguments.shape, "--shape");
  array.data_type = DataType::parse(arguments.data_type);
  return {arguments.layout.any_given() ? advise(create_array(memory_store(), "", array), options)
                                       : advise(array.shape, array.data_type, options),
          array.data_type};
}

double chunk_bytes(const ChunkLayout& layout, const DataType& type) {
  auto bytes = static_cast<double>(type.size());
  for (const std::uint64_t length : layout.chunks) bytes *= static_cast<double>(length);
  return bytes;
}

std::string layout_json(const ChunkLayout& layout, const DataType& type) {
  return ObjectText()
      .add("chunks", to_string(layout.chunks))
      .add("shards", layout.shards.empty() ? "null" : to_string(layout.shards))
      .add("chunk_bytes", fmt::format("{:.0f}", chunk_bytes(layout, type)))
      .add("read_amplification", fmt::format("{}", layout.read_amplification))
      .add("files", std::to_string(layout.files))
      .line();
}

using Column = std::array<std::string, 6>;

Column layout_column(const std::string& title, const ChunkLayout& layout, const DataType& type) {
  return {title,
          to_string(layout.chunks),
          layout.shards.empty() ? "none" : to_string(layout.shards),
          bytes_text(chunk_bytes(layout, type)),
          fmt::format("{:.2f}x", layout.read_amplification),
          std::to_string(layout.files)};
}

std::string table(const Advice& advice, const DataType& type) {
  std::vector<Column> columns{
      {"", "chunks", "shards", "chunk size", "read amplification", "files"}};
  if (advice.current) columns.push_back(layout_column("now", *advice.current, type));
  columns.push_back(layout_column("advised", advice.advised, type));
  Column lines;
  for (const Column& column : columns) {
    std::size_t margin = 0;
    for (const std::string& line : lines) margin = std::max(margin, line.size());
    for (std::size_t row = 0; row < lines.size(); ++row) {
      lines[row].resize(margin == 0 ? 0 : margin + 3, ' ');
      lines[row] += column[row];
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line + "\n";
  return text;
}

int run_advise(const AdviseArguments& arguments, const Context& context) {
  const auto [advice, type] = get_advice(arguments, context);
  print(!arguments.json
            ? table(advice, type)
            : ObjectText()
                      .add("current", advice.current ? layout_json(*advice.current, type) : "null")
                      .add("advised", layout_json(advice.advised, type))
                      .text() +
                  "\n");
  return exit_done;
}

}  // namespace

void add_advise(CommandLine& line) {
  const auto arguments = std::make_shared<AdviseArguments>();
  line.add("advise", "Suggest chunk and shard shapes for the way that an array is read")
      .argument("PATH", arguments->path, "An existing array")
      .argument("--shape", arguments->shape, "The shape of a planned array, such as 1000,512,512")
      .argument("--dtype", arguments->data_type, "Its type, such as float32")
      .argument("--chunks", arguments->layout.chunks, "Its chunk shape, to compare with")
      .argument("--shards", arguments->layout.shards, "Its shard shape, to compare with")
      .argument("--target", arguments->target,
                "The largest chunk; by default 1MiB, or 64KiB for sparse and random reads")
      .argument("--pattern", arguments->pattern,
                "sequential, sliding-window, block, sparse or random")
      .suggests({"sequential", "sliding-window", "block", "sparse", "random"})
      .argument("--axis", arguments->axis, "The axis that the pattern moves along; by default 0")
      .argument("--whole", arguments->whole_axes, "The axes never to split, such as 0,2")
      .argument("--slice", arguments->slices, "A typical read, such as :,5,0:10; may be repeated")
      .argument("--slices-from", arguments->slices_file, "A file with such a read on each line")
      .argument("--max-files", arguments->max_files,
                "Advise shards beyond this many files; by default 10000")
      .flag("--json", arguments->json, "Print JSON")
      .examples({"advise scan.zarr/raw --pattern sequential --axis 0",
                 "advise scan.zarr/raw --slice=:,100,200 --slice=5 --target 4MiB",
                 "advise --shape 400,500000 --dtype float32 --whole 0"})
      .runs([arguments](const Context& context) { return run_advise(*arguments, context); });
}

}  // namespace omnizarr::cli
