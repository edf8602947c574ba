// omnizarr validate
#include "omnizarr/validate.hpp"

#include <algorithm>
#include <limits>

#include "core/dims.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

struct ValidateArguments {
  std::string path;
  bool json = false;
  std::string fail_on = "error";
  std::vector<std::string> required;
  ValidateOptions flags;
  std::optional<std::uint64_t> places;
  std::optional<std::string> part;
  ValidateFunction on_ranks;
};

std::size_t count_of(const ValidationReport& report, Severity severity) {
  return static_cast<std::size_t>(
      std::ranges::count(report.findings, severity, &Finding::severity));
}

std::string_view severity_name(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

/// Picks the word for a repair's status.
std::string_view by_status(const Repair& repair, std::string_view planned, std::string_view done,
                           std::string_view failed) {
  return repair.status == Repair::Status::planned ? planned
         : repair.status == Repair::Status::done  ? done
                                                  : failed;
}

bool has_failed(const Repair& repair) { return repair.status == Repair::Status::failed; }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void print_line(std::string_view line) { print(printable(line) + "\n"); }

std::string place_text(const Occurrence& place) {
  std::string text = place.key + ": ";
  for (const Shape& index : place.inner_chunk) text += "inner chunk " + to_string(index) + ": ";
  return text + (place.pointer.empty() ? "" : place.pointer + ": ") + place.message;
}

void print_finding(const Finding& finding) {
  print_line(fmt::format("{} [{}]{}", severity_name(finding.severity), finding.id,
                         finding.count > 1 ? fmt::format(", {} times", finding.count) : ""));
  for (const Occurrence& place : finding.places) print_line("  " + place_text(place));
  if (finding.count > finding.places.size()) {
    print_line(fmt::format("  and {} more", finding.count - finding.places.size()));
  }
  print_line("  remedy: " + finding.remedy +
             (finding.fixable ? " `omnizarr validate --fix` repairs this." : ""));
  print_line("  spec: " + finding.spec);
}

void print_text(const ValidationReport& report) {
  for (const ValidatedArray& array : report.arrays) {
    print_line(fmt::format("{}: {}{}", array.path, array.description,
                           array.opens ? "" : "; it cannot be read, so no chunk was checked"));
  }
  for (const Finding& finding : report.findings) {
    print("\n");
    print_finding(finding);
  }
  if (!report.repairs.empty()) print("\n");
  for (const Repair& repair : report.repairs) {
    print_line(fmt::format("{} {}: {}", by_status(repair, "would fix", "fixed", "cannot fix"),
                           repair.key, has_failed(repair) ? repair.failure : repair.action));
  }
  print(fmt::format("\nchecked {}, {} and {} ({}): {}, {}, {}\n", counted(report.groups, "group"),
                    counted(report.arrays.size(), "array"), counted(report.chunks_checked, "chunk"),
                    bytes_text(report.bytes_checked),
                    counted(count_of(report, Severity::error), "error"),
                    counted(count_of(report, Severity::warning), "warning"),
                    counted(count_of(report, Severity::note), "note")));
}

std::string json_bool(bool value) { return value ? "true" : "false"; }

/// A list with an item per line, for a member that stands `depth` levels deep.
template <class Item, class Text>
std::string json_lines(const std::vector<Item>& items, std::size_t depth, const Text& text_of) {
  const std::string margin(2 * depth, ' ');
  std::string text;
  for (const Item& item : items) {
    text += fmt::format("{}\n{}  {}", text.empty() ? "" : ",", margin, text_of(item));
  }
  return items.empty() ? "[]" : fmt::format("[{}\n{}]", text, margin);
}

ObjectText place_json(const Occurrence& place) {
  std::vector<std::string> indices;
  indices.reserve(place.inner_chunk.size());
  for (const Shape& index : place.inner_chunk) indices.push_back(to_string(index));
  return ObjectText()
      .add("key", quote_json(place.key))
      .add("pointer", place.pointer.empty() ? "null" : quote_json(place.pointer))
      .add("inner_chunk", indices.empty() ? "null" : list_text(indices))
      .add("message", quote_json(place.message));
}

std::string finding_json(const Finding& finding) {
  const auto place_line = [](const Occurrence& place) { return place_json(place).line(); };
  return ObjectText()
      .add("id", quote_json(finding.id))
      .add("severity", quote_json(severity_name(finding.severity)))
      .add("count", std::to_string(finding.count))
      .update(place_json(finding.places.front()))
      .add("readable", json_bool(finding.readable))
      .add("fixable", json_bool(finding.fixable))
      .add("remedy", quote_json(finding.remedy))
      .add("spec", quote_json(finding.spec))
      .add("places", json_lines(finding.places, 3, place_line))
      .text(2);
}

std::string array_json(const ValidatedArray& array) {
  return ObjectText()
      .add("path", quote_json(array.path))
      .add("description", quote_json(array.description))
      .add("opens", json_bool(array.opens))
      .add("chunks_checked", std::to_string(array.chunks_checked))
      .line();
}

std::string repair_json(const Repair& repair) {
  std::vector<std::string> ids(repair.findings.size());
  std::transform(repair.findings.begin(), repair.findings.end(), ids.begin(), quote_json);
  return ObjectText()
      .add("key", quote_json(repair.key))
      .add("action", quote_json(repair.action))
      .add("findings", list_text(ids))
      .add("status", quote_json(by_status(repair, "planned", "done", "failed")))
      .add("failure", has_failed(repair) ? quote_json(repair.failure) : "null")
      .line();
}

void print_json(const ValidationReport& report) {
  print(ObjectText()
            .add("valid", json_bool(report.valid))
            .add("errors", std::to_string(count_of(report, Severity::error)))
            .add("warnings", std::to_string(count_of(report, Severity::warning)))
            .add("notes", std::to_string(count_of(report, Severity::note)))
            .add("groups", std::to_string(report.groups))
            .add("chunks_checked", std::to_string(report.chunks_checked))
            .add("bytes_checked", std::to_string(report.bytes_checked))
            .add("arrays", json_lines(report.arrays, 1, array_json))
            .add("findings", json_lines(report.findings, 1, finding_json))
            .add("repairs", json_lines(report.repairs, 1, repair_json))
            .text() +
        "\n");
}

Convention parse_convention(const std::string& name) {
  if (name == "cf") return Convention::cf;
  if (name == "ome") return Convention::ome;
  fail(Errc::invalid_argument, "--require: found {}, expected cf or ome", quote_json(name));
}

ValidationReport check(const ValidateArguments& arguments, const Context& context) {
  ValidateOptions options = arguments.flags;
  options.max_listed = arguments.places.value_or(options.max_listed);
  if (options.max_listed == 0) options.max_listed = std::numeric_limits<std::size_t>::max();
  options.part = parse_part(arguments.part);
  options.context = context;
  for (const std::string& name : arguments.required)
    options.require.push_back(parse_convention(name));
  std::optional<DeferredSignals> deferred;
  if (options.fix) deferred.emplace();
  options.stop = signal_stop();
  ProgressBar bar("validating");
  options.progress = [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); };
  return arguments.on_ranks ? arguments.on_ranks(arguments.path, options)
                            : validate(arguments.path, options);
}

/// A failed repair decides the exit code first, then a fault in the data, then an I/O error.
int exit_code(const ValidationReport& report, Severity threshold) {
  if (std::ranges::any_of(report.repairs, has_failed)) return exit_io;
  int code = exit_done;
  for (const Finding& finding : report.findings) {
    if (finding.id == "io-error") {
      code = exit_io;
    } else if (finding.severity >= threshold) {
      return exit_bad_data;
    }
  }
  return code;
}

int run(const ValidateArguments& arguments, const Context& context) {
  if (arguments.fail_on != "error" && arguments.fail_on != "warning") {
    fail(Errc::invalid_argument, "--fail-on: found {}, expected warning or error",
         quote_json(arguments.fail_on));
  }
  const bool fixes = arguments.flags.fix;
  if (arguments.flags.dry_run && !fixes) fail(Errc::invalid_argument, "--dry-run needs --fix");
  if (fixes && (arguments.on_ranks || arguments.part))
    fail(Errc::invalid_argument, "--fix needs to see every chunk, so one process must do it");
  ValidationReport report = check(arguments, context);
  if (!fixes) report.repairs.clear();
  arguments.json ? print_json(report) : print_text(report);
  return exit_code(report, arguments.fail_on == "error" ? Severity::error : Severity::warning);
}

}  // namespace

void add_validate(CommandLine& line, const ValidateFunction& on_ranks) {
  const auto arguments = std::make_shared<ValidateArguments>();
  arguments->on_ranks = on_ranks;
  Command command =
      line.add("validate", "Check a hierarchy and every chunk in it, and say what is wrong");
  command.argument("path", arguments->path, "An array or group")
      .flag("--json", arguments->json, "Print the report as JSON")
      .flag("--metadata-only", arguments->flags.metadata_only, "Neither list nor read chunks")
      .argument("--fail-on", arguments->fail_on,
                "Exit with 1 from this severity on: warning, or error (the default)")
      .argument("--require", arguments->required,
                "Make it an error not to follow this convention: cf, for what xarray needs, "
                "or ome, for OME-Zarr")
      .argument("--places", arguments->places,
                "List this many places of each finding (default 20; 0 lists all)")
      .flag("--fix", arguments->flags.fix, "Repair what can be repaired without loss")
      .flag("--dry-run", arguments->flags.dry_run, "With --fix, only say what would be repaired")
      .flag("--durable", arguments->flags.durable, "With --fix, sync each repair to the disk");
  if (!on_ranks)
    command.argument("--part", arguments->part,
                     "K/N: check all metadata, and one of N shares of the chunks");
  command
      .examples({"validate scan.zarr", "validate scan.zarr --metadata-only --fail-on warning",
                 "validate scan.zarr --fix --dry-run"})
      .runs([arguments](const Context& context) { return run(*arguments, context); });
}

}  // namespace omnizarr::cli
