#include <memory>

#include "core/error.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/summary.hpp"
#include "zarr/open/open_node.hpp"

namespace omnizarr::cli {
namespace {

struct InfoArguments {
  std::string path;
  bool json = false;
  bool metadata_only = false;
};

std::string_view format_name(Format format) {
  switch (format) {
    case Format::v2: return "v2";
    case Format::v3: return "v3";
    case Format::v3_draft: return "v3-draft";
    case Format::n5: return "n5";
    case Format::hdf5: break;
  }
  return "hdf5";
}

/// JSON text with each bare NaN and infinity as a string, so that any parser takes it.
std::string quote_bare_floats(std::string_view text) {
  std::string json;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end) {
    const std::string_view rest = text.substr(at);
    const std::size_t bare = rest.starts_with("NaN")         ? 3
                             : rest.starts_with("Infinity")  ? 8
                             : rest.starts_with("-Infinity") ? 9
                                                             : 0;
    end = text[at] == '"' ? end_of_json_string(text, at) : at + std::max<std::size_t>(bare, 1);
    json += bare != 0 ? quote_json(rest.substr(0, bare)) : rest.substr(0, end - at);
  }
  return json;
}

std::string count_text(const std::optional<Number>& count) {
  if (!count) return "";
  return count->is_integer() ? count->text() : fmt::format("{:.0f}", static_cast<double>(*count));
}

std::string ratio_text(const Summary& node) {
  if (!node.logical_bytes || node.stored_bytes.value_or(0) == 0) return "";
  return fmt::format(
      "{:.2f}", static_cast<double>(*node.logical_bytes) / static_cast<double>(*node.stored_bytes));
}

std::string node_json(const Summary& node, int depth) {
  ObjectText object;
  const auto add = [&](std::string name, const std::string& json) {
    object.add(std::move(name), json.empty() ? "null" : json);
  };
  add("name", quote_json(node.name));
  add("path", quote_json(node.path));
  add("node_type", !node.format ? "" : node.is_array ? R"("array")" : R"("group")");
  add("format", node.format ? quote_json(format_name(*node.format)) : "");
  add("problem", node.problem ? quote_json(node.problem->what()) : "");
  if (node.is_array) {
    add("shape", node.shape_json);
    add("data_type", quote_json(node.data_type));
    add("chunks", node.chunks_json);
    add("shards", node.shards_json);
    add("codecs", node.codecs_json);
    add("fill_value", quote_bare_floats(node.fill_value_json));
    add("dimension_names", node.dimension_names_json);
    add("logical_bytes", count_text(node.logical_bytes));
    add("stored_bytes", count_text(node.stored_bytes));
    add("ratio", ratio_text(node));
    add("chunks_present", count_text(node.chunks_present));
    add("chunks_total", count_text(node.chunks_total));
  }
  add("attributes", escape_non_ascii(quote_bare_floats(trim(node.attributes_json))));
  std::vector<std::string> items;
  items.reserve(node.quirks.size());
  for (const Quirk& quirk : node.quirks) {
    items.push_back(ObjectText()
                        .add("id", quote_json(quirk.id))
                        .add("forbidden", quirk.forbidden ? "true" : "false")
                        .add("key", quote_json(quirk.key))
                        .add("pointer", quote_json(quirk.pointer))
                        .add("detail", quote_json(quirk.detail))
                        .line());
  }
  add("quirks", list_text(std::exchange(items, {})));
  for (const Summary& child : node.children) items.push_back(node_json(child, depth + 1));
  if (!node.is_array) add("children", list_text(items));
  return object.text(depth);
}

std::string quirk_ids(const Summary& node) {
  std::string ids;
  for (const Quirk& quirk : node.quirks) ids += (ids.empty() ? "" : ", ") + quirk.id;
  return ids;
}

void print_array(const Summary& array) {
  const auto row = [](std::string_view label, const std::string& value) {
    if (!value.empty()) print(fmt::format("  {:<16}{}\n", label, printable(value)));
  };
  const auto size = [](const auto& bytes) {
    return bytes
               ? fmt::format("{} ({})", count_text(bytes), bytes_text(static_cast<double>(*bytes)))
               : "";
  };
  print(fmt::format("{}: {} array\n", printable(array.path),
                    format_name(array.format.value_or(Format::v3))));
  row("shape", array.shape_json);
  row("dimensions", array.dimension_names_json);
  row("data type", array.data_type);
  row("fill value", array.fill_value_json.empty() ? "none" : array.fill_value_json);
  row("chunks", array.chunks_json);
  row("shards", array.shards_json);
  row("codecs", array.codecs);
  row("logical bytes", size(array.logical_bytes));
  row("stored bytes", size(array.stored_bytes));
  row("ratio", ratio_text(array));
  if (array.chunks_total) {
    row(array.shards_json.empty() ? "chunks present" : "shards present",
        (array.chunks_present ? count_text(array.chunks_present) : "not counted,") + " of " +
            count_text(array.chunks_total));
  }
  if (!array.attributes_json.empty()) {
    const JsonCursor attributes = JsonCursor::parse(array.attributes_json);
    if (!attributes.names().empty()) row("attributes", attributes.shown());
  }
  row("quirks", array.quirks.empty() ? "none" : quirk_ids(array));
  if (array.problem) row("cannot be read", array.problem->what());
}

void print_tree(const Summary& node, const std::string& branch, const std::string& margin) {
  std::string line = node.name;
  if (node.is_array) {
    line += fmt::format("  {} {}  chunks {}", node.shape_json, node.data_type, node.chunks_json);
    if (!node.shards_json.empty()) line += "  shards " + node.shards_json;
  } else if (node.format) {
    line += branch.empty() ? fmt::format(": {} group", format_name(*node.format)) : "/";
  }
  if (!node.quirks.empty()) line += "  quirks: " + quirk_ids(node);
  if (node.problem) line += "  cannot be read: " + node.problem->cause();
  print(branch + printable(line) + "\n");
  for (const Summary& child : node.children) {
    const bool is_last = &child == &node.children.back();
    print_tree(child, margin + (is_last ? "└── " : "├── "), margin + (is_last ? "    " : "│   "));
  }
}

/// Prints quirks and problems. A node that is only unknown to omnizarr has still been described.
int report(const Summary& node, QuirkPrinter& quirks) {
  quirks.print(node.quirks);
  if (!node.unlisted.empty()) print_message(fmt::format("{}: {}", node.path, node.unlisted));
  int code = exit_done;
  if (node.problem && node.problem->code() != Errc::unsupported) {
    print_message(node.problem->what());
    code = node.problem->code() == Errc::io ? exit_io : exit_bad_data;
  }
  for (const Summary& child : node.children) code = std::max(code, report(child, quirks));
  return code;
}

int run_info(const InfoArguments& arguments, const Context& context) {
  const NodePtr node = open_node(arguments.path, {.context = context});
  // A tree shows no sizes, so it need not list its arrays' chunks.
  const Summary summary =
      summarize(node, !arguments.metadata_only && (arguments.json || node->is_array()));
  if (arguments.json) {
    print(node_json(summary, 0) + "\n");
  } else if (summary.is_array) {
    print_array(summary);
  } else {
    print_tree(summary, "", "");
  }
  flush_output();
  QuirkPrinter quirks;
  return report(summary, quirks);
}

}  // namespace

void add_info(CommandLine& line) {
  const auto arguments = std::make_shared<InfoArguments>();
  line.add("info", "Describe an array, or show a group's tree")
      .argument("PATH", arguments->path, "The array or group")
      .flag("--json", arguments->json, "Print JSON")
      .flag("--metadata-only", arguments->metadata_only, "Do not list or read any chunk")
      .examples({"info scan.zarr", "info scan.zarr/raw --json"})
      .runs([arguments](const Context& context) { return run_info(*arguments, context); });
}

}  // namespace omnizarr::cli
