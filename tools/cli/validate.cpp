// omnizarr validate
#include "zarr/ops/validate.hpp"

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
#include "zarr/open/locate.hpp"

namespace omnizarr::cli {
namespace {

struct ValidateArguments {
  std::string path;
  bool json = false;
  bool metadata_only = false;
  std::string fail_on = "error";
  bool fix = false;
  bool dry_run = false;
  bool durable = false;
  std::optional<std::uint64_t> places;
  SharedWork work;
};

/// What is printed.
struct Outcome {
  ValidationReport report;  ///< Of the store as it is now.
  std::vector<Repair> repairs{};
  bool is_dry_run = false;

  std::size_t count(Severity severity) const {
    return static_cast<std::size_t>(
        std::count_if(report.findings.begin(), report.findings.end(),
                      [&](const Finding& finding) { return finding.severity == severity; }));
  }

  std::string_view status_of(const Repair& repair) const {
    return is_dry_run ? "planned" : repair.failure ? "failed" : "done";
  }
};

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

void print_text(const Outcome& outcome) {
  const ValidationReport& report = outcome.report;
  for (const ArraySummary& array : report.arrays) {
    print_line(fmt::format("{}: {}{}", array.path, array.description,
                           array.opens ? "" : "; it cannot be read, so no chunk was checked"));
  }
  for (const Finding& finding : report.findings) {
    print("\n");
    print_finding(finding);
  }
  if (!outcome.repairs.empty()) print("\n");
  for (const Repair& repair : outcome.repairs) {
    const char* verb = outcome.is_dry_run ? "would fix" : repair.failure ? "cannot fix" : "fixed";
    print_line(fmt::format("{} {}: {}", verb, repair.key, repair.failure.value_or(repair.action)));
  }
  print(fmt::format("\nchecked {}, {} and {} ({}): {}, {}, {}\n", counted(report.groups, "group"),
                    counted(report.arrays.size(), "array"), counted(report.chunks, "chunk"),
                    bytes_text(report.chunk_bytes),
                    counted(outcome.count(Severity::error), "error"),
                    counted(outcome.count(Severity::warning), "warning"),
                    counted(outcome.count(Severity::note), "note")));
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

std::string array_json(const ArraySummary& array) {
  return ObjectText()
      .add("path", quote_json(array.path))
      .add("description", quote_json(array.description))
      .add("opens", json_bool(array.opens))
      .add("chunks_checked", std::to_string(array.chunks_checked))
      .line();
}

std::string repair_json(const Repair& repair, std::string_view status) {
  std::vector<std::string> ids(repair.ids.size());
  std::transform(repair.ids.begin(), repair.ids.end(), ids.begin(), quote_json);
  return ObjectText()
      .add("key", quote_json(repair.key))
      .add("action", quote_json(repair.action))
      .add("findings", list_text(ids))
      .add("status", quote_json(status))
      .add("failure", repair.failure ? quote_json(*repair.failure) : "null")
      .line();
}

void print_json(const Outcome& outcome) {
  const ValidationReport& report = outcome.report;
  const auto repair_line = [&](const Repair& repair) {
    return repair_json(repair, outcome.status_of(repair));
  };
  print(ObjectText()
            .add("valid", json_bool(outcome.count(Severity::error) == 0))
            .add("errors", std::to_string(outcome.count(Severity::error)))
            .add("warnings", std::to_string(outcome.count(Severity::warning)))
            .add("notes", std::to_string(outcome.count(Severity::note)))
            .add("groups", std::to_string(report.groups))
            .add("chunks_checked", std::to_string(report.chunks))
            .add("bytes_checked", std::to_string(report.chunk_bytes))
            .add("arrays", json_lines(report.arrays, 1, array_json))
            .add("findings", json_lines(report.findings, 1, finding_json))
            .add("repairs", json_lines(outcome.repairs, 1, repair_line))
            .text() +
        "\n");
}

ValidationReport check(ValidateArguments& arguments, const Context& context) {
  const std::uint64_t places = arguments.places.value_or(ValidateOptions().most_places);
  ProgressBar bar("validating");
  return validate(
      arguments.path,
      {.metadata_only = arguments.metadata_only,
       .most_places = places == 0 ? std::numeric_limits<std::size_t>::max() : places,
       .durable = arguments.durable,
       .context = context,
       .crew = &arguments.work.crew(),
       .progress = [&](std::uint64_t done, std::uint64_t all) { bar.update(done, all); }});
}

/// A fault in the data outranks a failure to reach some of it, but not a failure to repair it.
int exit_code(const Outcome& outcome, Severity threshold) {
  if (std::ranges::any_of(outcome.repairs,
                          [](const Repair& repair) { return repair.failure.has_value(); }))
    return exit_io;
  int code = exit_done;
  for (const Finding& finding : outcome.report.findings) {
    if (finding.id == "io-error") {
      code = exit_io;
    } else if (finding.severity >= threshold) {
      return exit_bad_data;
    }
  }
  return code;
}

int run(ValidateArguments& arguments, const Context& context) {
  if (arguments.fail_on != "error" && arguments.fail_on != "warning") {
    fail(Errc::invalid_argument, "--fail-on: found {}, expected warning or error",
         quote_json(arguments.fail_on));
  }
  if (arguments.dry_run && !arguments.fix) fail(Errc::invalid_argument, "--dry-run needs --fix");
  if (arguments.fix && arguments.work.is_shared())
    fail(Errc::invalid_argument, "--fix needs to see every chunk, so one process must do it");
  // A local zip file can be repaired only while it is open for writing.
  const bool opens_for_writing = arguments.fix && !is_remote_url(arguments.path);
  const Location held = opens_for_writing ? locate(arguments.path, Mode::read_write) : Location();
  Outcome outcome{.report = check(arguments, context), .is_dry_run = arguments.dry_run};
  if (arguments.fix) outcome.repairs = std::move(outcome.report.repairs);
  if (!arguments.dry_run && !outcome.repairs.empty()) {
    apply_repairs(outcome.repairs);
    outcome.report = check(arguments, context);
  }
  arguments.json ? print_json(outcome) : print_text(outcome);
  return exit_code(outcome, arguments.fail_on == "error" ? Severity::error : Severity::warning);
}

}  // namespace

void add_validate(CommandLine& line, Crew* ranks) {
  const auto arguments = std::make_shared<ValidateArguments>();
  Command command =
      line.add("validate", "Check a hierarchy and every chunk in it, and say what is wrong");
  command.argument("path", arguments->path, "An array or group")
      .flag("--json", arguments->json, "Print the report as JSON")
      .flag("--metadata-only", arguments->metadata_only, "Neither list nor read chunks")
      .argument("--fail-on", arguments->fail_on,
                "Exit with 1 from this severity on: warning, or error (the default)")
      .argument("--places", arguments->places,
                "List this many places of each finding (default 20; 0 lists all)")
      .flag("--fix", arguments->fix, "Repair what can be repaired without loss")
      .flag("--dry-run", arguments->dry_run, "With --fix, only say what would be repaired")
      .flag("--durable", arguments->durable, "With --fix, sync each repair to the disk");
  arguments->work.declare(command, ranks, "check all metadata, and one of N shares of the chunks");
  command
      .examples({"validate scan.zarr", "validate scan.zarr --metadata-only --fail-on warning",
                 "validate scan.zarr --fix --dry-run"})
      .runs([arguments](const Context& context) { return run(*arguments, context); });
}

}  // namespace omnizarr::cli
