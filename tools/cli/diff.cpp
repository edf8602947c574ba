#include "omnizarr/diff.hpp"

#include "core/dims.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace omnizarr::cli {
namespace {

struct DiffArguments {
  std::string a;
  std::string b;
  std::string memory = "512MiB";
  std::optional<std::uint64_t> max_listed;
  bool json = false;
  std::optional<std::string> part;
  DiffFunction on_ranks;
  DiffOptions options;
};

std::string metadata_json(const std::vector<MetadataDifference>& differences) {
  std::vector<std::string> items;
  for (const MetadataDifference& difference : differences) {
    ObjectText item;
    item.add("path", quote_json(difference.path)).add("member", quote_json(difference.member));
    if (!difference.a.empty()) item.add("a", difference.a);
    if (!difference.b.empty()) item.add("b", difference.b);
    items.push_back(item.line());
  }
  return list_text(items);
}

std::string values_json(const ValueComparison& values) {
  std::vector<std::string> first;
  first.reserve(values.first.size());
  for (const auto& [index, a, b] : values.first)
    first.push_back(ObjectText().add("index", to_string(index)).add("a", a).add("b", b).line());
  return ObjectText()
      .add("path", quote_json(values.path))
      .add("elements", std::to_string(values.elements))
      .add("differing", std::to_string(values.differing))
      .add("largest_error", fmt::format("{}", values.largest_error))
      .add("first", list_text(first))
      .line();
}

std::string report_json(const DiffReport& report) {
  std::vector<std::string> arrays;
  arrays.reserve(report.arrays.size());
  for (const ValueComparison& values : report.arrays) arrays.push_back(values_json(values));
  return ObjectText()
      .add("equal", report.equal ? "true" : "false")
      .add("metadata", metadata_json(report.metadata))
      .add("storage", metadata_json(report.storage))
      .add("arrays", list_text(arrays))
      .text();
}

void print_line(const std::string& path, const std::string& text) {
  print(printable(path.empty() ? text : path + ": " + text) + "\n");
}

std::string versus(const std::string& a, const std::string& b) {
  const auto shown = [](const std::string& json) {
    constexpr std::size_t longest = 200;
    return json.empty()            ? "nothing"
           : json.size() > longest ? json.substr(0, longest) + "..."
                                   : json;
  };
  return shown(a) + " vs " + shown(b);
}

void print_report(const DiffReport& report, const std::optional<WorkPart>& part) {
  for (const auto& [path, member, a, b] : report.storage)
    print_line(path, fmt::format("{} (storage only): {}", member, versus(a, b)));
  for (const auto& [path, member, a, b] : report.metadata)
    print_line(path, member + ": " + versus(a, b));
  for (const ValueComparison& values : report.arrays) {
    if (values.differing == 0 && values.largest_error == 0) continue;
    std::string line = fmt::format("{} of {} elements differ", values.differing, values.elements);
    if (values.largest_error != 0)
      line += fmt::format("; the largest error is {}", values.largest_error);
    print_line(values.path, line);
    for (const auto& [index, a, b] : values.first)
      print_line("", fmt::format("  {}: {}", to_string(index), versus(a, b)));
  }
  print(fmt::format("{}{}\n", report.equal ? "equal" : "different",
                    part ? fmt::format(" in part {}/{}", part->number, part->count) : ""));
}

int run(const DiffArguments& arguments, const Context& context) {
  DiffOptions options = arguments.options;
  options.memory_bytes = parse_size(arguments.memory, "--memory");
  options.max_listed = arguments.max_listed.value_or(options.max_listed);
  options.part = parse_part(arguments.part);
  options.context = context;
  DiffReport report;
  {
    ProgressBar bar("comparing");
    options.progress = [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
    report = arguments.on_ranks ? arguments.on_ranks(arguments.a, arguments.b, options)
                                : diff(arguments.a, arguments.b, options);
  }
  QuirkPrinter().print(report.quirks);
  for (const std::string& warning : report.warnings) print_message("warning: " + warning);
  if (arguments.json) {
    print(report_json(report) + "\n");
  } else {
    print_report(report, options.part);
  }
  return report.equal ? exit_done : exit_bad_data;
}

}  // namespace

void add_diff(CommandLine& line, const DiffFunction& on_ranks) {
  const auto arguments = std::make_shared<DiffArguments>();
  arguments->on_ranks = on_ranks;
  DiffOptions& options = arguments->options;
  Command command =
      line.add("diff", "Compare two arrays or hierarchies; exit with 1 if they differ");
  command.argument("a", arguments->a, "An array or group, in any format")
      .argument("b", arguments->b, "The one to compare it with")
      .argument("--rtol", options.rtol, "Numbers are equal if |a - b| <= atol + rtol * |b|")
      .argument("--atol", options.atol, "The absolute part of that tolerance")
      .flag("--values-only", options.values_only, "Compare only the elements of the arrays")
      .argument("--first", arguments->max_listed,
                "How many differing elements to list; 10 by default")
      .argument("--memory", arguments->memory, "The cap on memory; 512MiB by default")
      .flag("--json", arguments->json, "Print the report as JSON");
  if (!on_ranks)
    command.argument("--part", arguments->part, "K/N: compare one of N shares of the elements");
  command
      .examples({"diff old.zarr new.zarr", "diff scan.h5/raw scan.zarr --values-only",
                 "diff exact.zarr rounded.zarr --rtol 1e-6 --json"})
      .reserves_exit_1()
      .runs([arguments](const Context& context) { return run(*arguments, context); });
}

}  // namespace omnizarr::cli
