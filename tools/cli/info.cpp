#include "omnizarr/info.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>

#include "core/error.hpp"
#include "core/function_ref.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/info_ome.hpp"
#include "tools/cli/info_stats.hpp"

namespace omnizarr::cli {
namespace {

struct InfoArguments {
  std::string path;
  bool json = false;
  bool metadata_only = false;
  bool stats = false;
  bool no_consolidated = false;
};

/// With --stats, every array has an entry, which is empty if it cannot be read or has no numbers.
using StatsByNode = std::map<const NodeInfo*, std::optional<ArrayStats>>;

std::string_view format_name(Format format) {
  switch (format) {
    case Format::v2: return "v2";
    case Format::v3: return "v3";
    case Format::v3_draft: return "v3-draft";
    case Format::n5: return "n5";
    case Format::netcdf3: return "netcdf3";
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

/// The product in decimal, by long multiplication, since an array's size may exceed 64 bits.
std::string product_text(const Shape& factors) {
  std::vector<int> digits{1};  // The least significant digit comes first.
  for (const std::uint64_t factor : factors) {
    std::vector<int> product(digits.size() + std::to_string(factor).size());
    for (std::uint64_t rest = factor, shift = 0; rest != 0; rest /= 10, ++shift) {
      for (std::size_t i = 0; i < digits.size(); ++i) {
        product[i + shift] += digits[i] * static_cast<int>(rest % 10);
        product[i + shift + 1] += product[i + shift] / 10;
        product[i + shift] %= 10;
      }
    }
    while (product.size() > 1 && product.back() == 0) product.pop_back();
    digits = std::move(product);
  }
  return fmt::format("{}", fmt::join(digits.rbegin(), digits.rend(), ""));
}

std::string count_text(const std::optional<std::uint64_t>& count) {
  return count ? std::to_string(*count) : "";
}

std::string logical_bytes_text(const ArrayInfo& array) {
  if (!array.element_bytes) return "";
  Shape factors = *array.shape;
  factors.push_back(*array.element_bytes);
  return product_text(factors);
}

std::string ratio_text(const ArrayInfo& array) {
  if (!array.element_bytes || array.stored_bytes.value_or(0) == 0) return "";
  const double ratio = std::strtod(logical_bytes_text(array).c_str(), nullptr) /
                       static_cast<double>(*array.stored_bytes);
  return std::isfinite(ratio) ? fmt::format("{:.2f}", ratio) : "";
}

/// An array that does not open is printed like the rest of its document, with no spaces.
std::string shape_text(const ArrayInfo& array, const std::optional<Shape>& shape) {
  std::string text = shape ? to_string(*shape) : "";
  if (!array.grid_shape) std::erase(text, ' ');
  return text;
}

std::string chunks_text(const ArrayInfo& array) {
  return array.chunks ? shape_text(array, array.chunks) : array.unknown_grid;
}

std::string names_text(const ArrayInfo& array) {
  return array.dimension_names.empty() ? "" : dimension_names_text(array.dimension_names);
}

std::string node_json(const NodeInfo& node, const StatsByNode& stats, int depth) {
  ObjectText object;
  const auto add = [&](std::string name, const std::string& json) {
    object.add(std::move(name), json.empty() ? "null" : json);
  };
  add("name", quote_json(node.name));
  add("path", quote_json(node.path));
  add("node_type", !node.format ? "" : node.array ? R"("array")" : R"("group")");
  add("format", node.format ? quote_json(format_name(*node.format)) : "");
  add("problem", node.problem ? quote_json(node.problem->what()) : "");
  if (node.array) {
    const ArrayInfo& array = *node.array;
    add("shape", shape_text(array, array.shape));
    add("data_type", quote_json(array.data_type));
    add("chunks", chunks_text(array));
    add("shards", shape_text(array, array.shards));
    add("codecs", array.codecs);
    add("fill_value", quote_bare_floats(array.fill_value));
    add("dimension_names", names_text(array));
    add("logical_bytes", logical_bytes_text(array));
    add("stored_bytes", count_text(array.stored_bytes));
    add("ratio", ratio_text(array));
    add("chunks_present", count_text(array.chunks_present));
    add("chunks_total", array.grid_shape ? product_text(*array.grid_shape) : "");
    if (const auto found = stats.find(&node); found != stats.end())
      add("stats", found->second ? found->second->json(depth + 1) : "");
  }
  if (!node.ome_images.empty()) add("ome_images", ome_images_json(node, depth + 1));
  add("attributes", escape_non_ascii(quote_bare_floats(node.attributes)));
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
  for (const NodeInfo& child : node.children) items.push_back(node_json(child, stats, depth + 1));
  if (!node.array) add("children", list_text(items));
  return object.text(depth);
}

std::string quirk_ids(const NodeInfo& node) {
  std::string ids;
  for (const Quirk& quirk : node.quirks) ids += (ids.empty() ? "" : ", ") + quirk.id;
  return ids;
}

void print_array(const NodeInfo& node, const StatsByNode& stats) {
  const auto row = [](std::string_view label, const std::string& value) {
    if (!value.empty()) print(fmt::format("  {:<16}{}\n", label, printable(value)));
  };
  const auto size = [](const std::string& bytes) {
    return bytes.empty() ? ""
                         : bytes + " (" + bytes_text(std::strtod(bytes.c_str(), nullptr)) + ")";
  };
  const ArrayInfo& array = *node.array;
  print(fmt::format("{}: {} array\n", printable(node.path), format_name(*node.format)));
  row("shape", shape_text(array, array.shape));
  row("dimensions", names_text(array));
  row("data type", array.data_type);
  row("fill value", array.fill_value.empty() ? "none" : array.fill_value);
  row("chunks", chunks_text(array));
  row("shards", shape_text(array, array.shards));
  row("codecs", array.codec_summary);
  row("logical bytes", size(logical_bytes_text(array)));
  row("stored bytes", size(count_text(array.stored_bytes)));
  row("ratio", ratio_text(array));
  if (array.grid_shape) {
    row(array.shards ? "shards present" : "chunks present",
        (array.chunks_present ? count_text(array.chunks_present) : "not counted,") + " of " +
            product_text(*array.grid_shape));
  }
  if (!node.attributes.empty()) {
    const JsonCursor attributes = JsonCursor::parse(node.attributes);
    if (!attributes.names().empty()) row("attributes", attributes.shown());
  }
  row("quirks", node.quirks.empty() ? "none" : quirk_ids(node));
  if (node.problem) row("cannot be read", node.problem->what());
  if (node.problem || stats.empty()) return;
  if (!stats.at(&node)) return row("statistics", "none, since the elements are not real numbers");
  for (const auto& [label, value] : stats.at(&node)->rows()) row(label, value);
}

void print_tree(const NodeInfo& node, const StatsByNode& stats, const std::string& branch,
                const std::string& margin) {
  std::string line = node.name;
  if (node.array) {
    const ArrayInfo& array = *node.array;
    line += fmt::format("  {} {}  chunks {}", shape_text(array, array.shape), array.data_type,
                        chunks_text(array));
    if (array.shards) line += "  shards " + to_string(*array.shards);
    if (const auto found = stats.find(&node); found != stats.end() && found->second)
      line += "  " + found->second->brief();
  } else if (node.format) {
    line += branch.empty() ? fmt::format(": {} group", format_name(*node.format)) : "/";
  }
  if (!node.quirks.empty()) line += "  quirks: " + quirk_ids(node);
  if (node.problem) line += "  cannot be read: " + node.problem->cause();
  print(branch + printable(line) + "\n");
  for (const NodeInfo& child : node.children) {
    const bool is_last = &child == &node.children.back();
    print_tree(child, stats, margin + (is_last ? "└── " : "├── "),
               margin + (is_last ? "    " : "│   "));
  }
}

/// Prints the quirks and problems, and returns the exit code. An unknown codec or type is not a
/// failure, since the node has still been described, unless its values were asked for.
int report(const NodeInfo& node, bool needs_values, QuirkPrinter& quirks) {
  quirks.print(node.quirks);
  if (node.unlisted) {
    print_message(node.path + ": the store cannot list, " +
                  (node.array ? "so the chunks were not counted"
                              : "and no metadata names the group's members, so they are unknown"));
  }
  for (const std::string& warning : node.warnings) print_message(node.path + ": " + warning);
  int code = exit_done;
  if (node.problem && (needs_values || node.problem->code() != Errc::unsupported)) {
    print_message(node.problem->what());
    code = node.problem->code() == Errc::io ? exit_io : exit_bad_data;
  }
  for (const NodeInfo& child : node.children)
    code = std::max(code, report(child, needs_values, quirks));
  return code;
}

/// Reads every array at or below `node`, which `open_node` opens. A failure becomes the problem of
/// its node, and the other arrays are still read.
void add_stats(NodeInfo& node, FunctionRef<ArrayOrGroup()> open_node, StatsByNode& stats) {
  if (node.array) stats.try_emplace(&node);
  if (node.problem) return;
  try {
    if (!node.array) {
      const Group group = open_node().group();
      for (NodeInfo& child : node.children)
        add_stats(
            child, [&] { return group.open(child.name); }, stats);
      return;
    }
    const Array array = open_node().array();
    stats[&node] = ArrayStats::of(array, printable(node.name));
    for (const Quirk& quirk : array.quirks()) {
      if (std::ranges::count(node.quirks, quirk.id, &Quirk::id) == 0) node.quirks.push_back(quirk);
    }
  } catch (const Error& error) {
    node.problem = error;
  }
}

int run_info(const InfoArguments& arguments, const Context& context) {
  if (arguments.stats && arguments.metadata_only)
    fail(Errc::invalid_argument, "--stats reads every chunk, so it takes no --metadata-only");
  const ArrayOrGroup node =
      open(arguments.path, {.consolidated = !arguments.no_consolidated, .context = context});
  // A tree shows no sizes, so it need not list its arrays' chunks.
  const bool shows_sizes = arguments.json || node.is_array();
  NodeInfo summary = info(node, {.metadata_only = arguments.metadata_only || !shows_sizes});
  StatsByNode stats;
  if (arguments.stats)
    add_stats(
        summary, [&] { return node; }, stats);
  if (arguments.json) {
    print(node_json(summary, stats, 0) + "\n");
  } else if (summary.array) {
    print_array(summary, stats);
  } else {
    print_tree(summary, stats, "", "");
    print_ome_images(summary);
  }
  flush_output();
  QuirkPrinter quirks;
  return report(summary, arguments.stats, quirks);
}

}  // namespace

void add_info(CommandLine& line) {
  const auto arguments = std::make_shared<InfoArguments>();
  line.add("info", "Describe an array, or show a group's tree")
      .argument("PATH", arguments->path, "The array or group")
      .flag("--json", arguments->json, "Print JSON")
      .flag("--metadata-only", arguments->metadata_only, "Do not list or read any chunk")
      .flag("--stats", arguments->stats,
            "Read all values, and add their count, missing values, range, mean and histogram")
      .flag("--no-consolidated", arguments->no_consolidated,
            "Read each member's own metadata, and not its consolidated copy")
      .examples({"info scan.zarr", "info scan.zarr/raw --json", "info scan.zarr/raw --stats"})
      .runs([arguments](const Context& context) { return run_info(*arguments, context); });
}

}  // namespace omnizarr::cli
