#include "omnizarr/convert.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/url_text.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

struct ConvertArguments {
  std::string source;
  std::optional<std::string> destination;
  LayoutArguments layout;
  std::string data_type;
  std::string memory = "512MiB";
  bool round = false;
  bool in_place = false;
  std::optional<std::string> part;
  ConvertFunction on_ranks;
  ConvertOptions flags;
};

ConvertOptions parse_options(const ConvertArguments& arguments) {
  LayoutArguments given = arguments.layout;
  if (given.shards == "none") given.shards.clear();
  const ArrayOptions layout = given.parse();
  ConvertOptions options = arguments.flags;
  options.part = parse_part(arguments.part);
  options.format = layout.format;
  options.chunks = layout.chunks;
  if (!arguments.layout.shards.empty()) options.shards = layout.shards;
  options.codecs = layout.codecs;
  options.separator = layout.separator;
  options.cast = arguments.round ? Cast::nearest : Cast::exact;
  options.memory_bytes = parse_size(arguments.memory, "--memory");
  try {
    if (!arguments.data_type.empty()) options.data_type = DataType::parse(arguments.data_type);
  } catch (const Error& error) {
    fail(Errc::invalid_argument, "--dtype: {}", error.cause());
  }
  return options;
}

std::string shown_path(const std::string& root, const std::string& path) {
  return path.empty() ? root : root + (root.ends_with('/') ? "" : "/") + path;
}

/// A warning that many arrays share is printed once.
void print_warnings(const std::string& source, std::vector<ConvertWarning> warnings) {
  const auto by_message = [](const ConvertWarning& a, const ConvertWarning& b) {
    return a.message < b.message;
  };
  std::stable_sort(warnings.begin(), warnings.end(), by_message);
  for (auto first = warnings.begin(); first != warnings.end();) {
    const auto end = std::upper_bound(first, warnings.end(), *first, by_message);
    print_message(fmt::format("warning: {}{}: {}", shown_path(source, first->path),
                              end - first > 1 ? fmt::format(" and {} more", end - first - 1) : "",
                              first->message));
    first = end;
  }
}

std::string method_text(const ConvertedArray& array) {
  switch (array.method) {
    case ConvertedArray::Method::metadata_only: return "replace the metadata alone";
    case ConvertedArray::Method::copy: return "copy the chunks still encoded";
    case ConvertedArray::Method::spill: return "re-encode in two passes, through a temporary store";
    default:
      return fmt::format("re-encode in one pass, with {:.3g} reads per chunk",
                         array.reads_per_chunk);
  }
}

int run(const ConvertArguments& arguments, const Context& context) {
  if (arguments.in_place == arguments.destination.has_value())
    fail(Errc::invalid_argument, "give either a destination or --in-place");
  ConvertOptions options = parse_options(arguments);
  options.context = context;
  ConvertReport report;
  {
    const DeferredSignals deferred;
    options.stop = signal_stop();
    ProgressBar bar("converting");
    options.progress = [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
    report = arguments.in_place ? convert_in_place(arguments.source, options)
             : arguments.on_ranks
                 ? arguments.on_ranks(arguments.source, *arguments.destination, options)
                 : convert(arguments.source, *arguments.destination, options);
  }
  QuirkPrinter().print(report.quirks);
  const std::string source = without_secrets(arguments.source);
  print_warnings(source, report.warnings);
  if (!options.dry_run) return exit_done;
  for (const ConvertedArray& array : report.arrays) {
    print(fmt::format("{}: {}\n{}", printable(shown_path(source, array.path)), method_text(array),
                      array.metadata));
  }
  return exit_done;
}

}  // namespace

void add_convert(CommandLine& line, const ConvertFunction& on_ranks) {
  const auto arguments = std::make_shared<ConvertArguments>();
  arguments->on_ranks = on_ranks;
  ConvertOptions& flags = arguments->flags;
  Command command =
      line.add("convert", "Copy an array or hierarchy to another format, chunking or encoding");
  command.argument("source", arguments->source, "An array or group, in any format")
      .argument("destination", arguments->destination, "A new folder, .zip file or s3:// URL");
  arguments->layout.declare(command);
  command.argument("--dtype", arguments->data_type, "The new data type, such as float32")
      .flag("--round", arguments->round, "Round numbers that the new type cannot hold exactly")
      .flag("--keep-codecs", flags.keep_codecs, "Keep codecs that few implementations read")
      .argument("--memory", arguments->memory, "The cap on memory; 512MiB by default")
      .flag("--dry-run", flags.dry_run, "Print the plan and the new metadata, and write nothing")
      .flag("--verify", flags.verify, "Compare with the source before the destination appears")
      .flag("--resume", flags.resume, "Go on from where the same command was killed")
      .flag("--overwrite", flags.overwrite, "Replace an array or group at the destination")
      .flag("--durable", flags.durable, "Sync files and folders");
  if (!on_ranks)
    command.argument("--part", arguments->part,
                     "K/N: store one of N shares of the chunks; then --finish");
  std::vector<std::string> examples{
      "convert old.zarr new.zarr --format 3 --verify",
      "convert maps.zarr series.zarr --chunks 256,10,10 --shards 256,90,90 --memory 128MiB",
      "convert scan.h5/raw scan.zip --codec zstd", "convert sharded.zarr plain.zarr --shards none"};
  if (!on_ranks) {
    command.flag("--finish", flags.finish_parts, "Check that every --part is done, and publish")
        .flag("--in-place", arguments->in_place, "Turn v2 into v3 by replacing the metadata alone");
    examples.insert(examples.end(),
                    {"convert old.zarr --in-place", "convert old.zarr new.zarr --part 3/8",
                     "convert old.zarr new.zarr --finish"});
  }
  command.examples(examples).runs(
      [arguments](const Context& context) { return run(*arguments, context); });
}

}  // namespace omnizarr::cli
