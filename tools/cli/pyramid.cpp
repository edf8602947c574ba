// omnizarr pyramid
#include "omnizarr/pyramid.hpp"

#include <cstdlib>
#include <memory>
#include <string_view>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/list_argument.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

struct PyramidArguments {
  std::string source;
  std::string destination;
  std::string axes;
  std::string pixel_size;
  std::string factors;
  std::string method;
  std::optional<std::uint64_t> levels;
  std::optional<std::string> memory;
  LayoutArguments layout;
  PyramidOptions flags;
};

/// Takes "zyx", or a list of NAME, NAME:TYPE or NAME:TYPE:UNIT.
std::vector<OmeAxis> parse_ome_axes(const std::string& text) {
  std::vector<OmeAxis> axes;
  if (text.find_first_not_of("tczyxTCZYX") == std::string::npos) {
    for (const char letter : text) axes.push_back({std::string(1, letter)});
    return axes;
  }
  for (const std::optional<std::string>& item : parse_list(text, "--axes")) {
    const std::string spelled = item.value_or("");
    std::vector<std::string_view> parts = split(spelled, ':');
    if (parts[0].empty() || parts.size() > 3) {
      fail(Errc::invalid_argument, "--axes: found {}, expected NAME, NAME:TYPE or NAME:TYPE:UNIT",
           quote_json(spelled));
    }
    parts.resize(3);
    axes.push_back({std::string(parts[0]), std::string(parts[1]), std::string(parts[2])});
  }
  return axes;
}

std::vector<double> parse_pixel_sizes(const std::string& text) {
  std::vector<double> sizes;
  if (text.empty()) return sizes;
  for (const std::optional<std::string>& item : parse_list(text, "--pixel-size")) {
    const std::string spelled = item.value_or("");
    char* end = nullptr;
    sizes.push_back(std::strtod(spelled.c_str(), &end));
    if (spelled.empty() || *end != '\0')
      fail(Errc::invalid_argument, "--pixel-size: found {}, expected a number",
           quote_json(spelled));
  }
  return sizes;
}

std::optional<Downsampling> parse_downsampling(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (text == "mean") return Downsampling::mean;
  if (text == "mode") return Downsampling::mode;
  if (text == "nearest") return Downsampling::nearest;
  fail(Errc::invalid_argument, "--method: found {}, expected mean, mode or nearest",
       quote_json(text));
}

PyramidOptions pyramid_options_of(const PyramidArguments& arguments) {
  PyramidOptions options = arguments.flags;
  options.axes = parse_ome_axes(arguments.axes);
  options.pixel_size = parse_pixel_sizes(arguments.pixel_size);
  options.factors = parse_shape(arguments.factors, "--factors");
  options.method = parse_downsampling(arguments.method);
  if (arguments.levels == 0U) fail(Errc::invalid_argument, "--levels: found 0, expected 1 or more");
  options.levels = arguments.levels.value_or(0);
  if (arguments.memory) options.memory_bytes = parse_size(*arguments.memory, "--memory");
  LayoutArguments given = arguments.layout;
  if (given.shards == "none") given.shards.clear();
  const ArrayOptions layout = given.parse();
  options.format = layout.format;
  options.chunks = layout.chunks;
  if (!arguments.layout.shards.empty()) options.shards = layout.shards;
  options.codecs = layout.codecs;
  return options;
}

PyramidReport build_with_progress(const PyramidArguments& arguments, const Context& context) {
  PyramidOptions options = pyramid_options_of(arguments);
  const ArrayOrGroup source = open(arguments.source, {.consolidated = false, .context = context});
  const DeferredSignals deferred;
  options.stop = signal_stop();
  ProgressBar progress("pyramid");
  options.progress = [&](std::uint64_t done, std::uint64_t total) { progress.update(done, total); };
  return build_pyramid(source, arguments.destination, options);
}

int run_pyramid(const PyramidArguments& arguments, const Context& context) {
  const PyramidReport report = build_with_progress(arguments, context);
  QuirkPrinter().print(report.quirks);
  for (const std::string& warning : report.warnings)
    print_message(arguments.source + ": " + warning);
  return exit_done;
}

}  // namespace

void add_pyramid(CommandLine& line) {
  const auto arguments = std::make_shared<PyramidArguments>();
  line.add("pyramid", "Write an OME-Zarr image with levels of ever coarser resolution")
      .argument("SRC", arguments->source, "An array in any format, or an OME-Zarr image")
      .argument("DST", arguments->destination, "A new folder, .ozx or .zip file, or URL")
      .argument("--axes", arguments->axes,
                "Such as zyx, or t:time:second,c,y,x; by default the source's")
      .argument("--pixel-size", arguments->pixel_size,
                "For each axis, or each axis of space, such as 2,0.5,0.5")
      .argument("--unit", arguments->flags.unit, "Of the axes of space, such as micrometer")
      .argument("--factors", arguments->factors,
                "From one level to the next, for each axis or each axis of space; by default 2")
      .argument("--levels", arguments->levels, "How many; by default until a level fits a chunk")
      .argument("--method", arguments->method, "mean (the default), or for labels mode or nearest")
      .suggests({"mean", "mode", "nearest"})
      .argument("--format", arguments->layout.format, "3 for OME-Zarr 0.5, or 2 for 0.4")
      .suggests({"2", "3"})
      .argument("--chunks", arguments->layout.chunks, "The chunk shape, such as 64,64,64")
      .argument("--shards", arguments->layout.shards, "The shard shape, or none")
      .argument("--codec", arguments->layout.codecs, "A codec; repeat it for a chain")
      .argument("--memory", arguments->memory, "The memory budget; by default 512MiB")
      .flag("--overwrite", arguments->flags.overwrite, "Replace an array or group that is there")
      .flag("--durable", arguments->flags.durable, "Sync every file and folder")
      .examples({"pyramid scan.h5/raw scan.ozx --axes zyx --pixel-size 2,0.5,0.5 --unit micrometer",
                 "pyramid labels.zarr cells.zarr --method mode --factors 1,2,2"})
      .runs([arguments](const Context& context) { return run_pyramid(*arguments, context); });
}

}  // namespace omnizarr::cli
