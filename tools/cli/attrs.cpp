// omnizarr attrs. Values travel as JSON text, so that no number is rounded on its way.
#include <algorithm>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/json_text.hpp"
#include "core/text.hpp"
#include "omnizarr/group.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/list_argument.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

struct AttrsArguments {
  std::string path;
  std::optional<std::string> get;
  std::vector<std::string> set;
  std::vector<std::string> remove;
  bool get_names = false;
  std::optional<std::string> set_names;
  bool durable = false;
};

/// Valid JSON is taken as it is, and any other word is taken as a string.
std::string value_text(std::string_view given) {
  if (!is_utf8(given)) fail(Errc::invalid_argument, "the text is not UTF-8");
  std::shared_ptr<const Json> value;
  try {
    value = parse_shared_json(given);
  } catch (const Error&) {
    if (trim(given).find_first_of("{[\"") == 0) throw;
    return quote_json(given);
  }
  require_portable_json(*value);
  if (given.starts_with(byte_order_mark)) given.remove_prefix(byte_order_mark.size());
  return escape_non_ascii(trim(given));
}

/// Any Error is reported as a wrong use of --set.
ObjectText parse_assignments(const std::vector<std::string>& assignments) try {
  ObjectText changes;
  for (const std::string_view assignment : assignments) {
    if (assignment.starts_with('{')) {
      changes.update(ObjectText(value_text(assignment)));
      continue;
    }
    const std::size_t mark = assignment.find('=');
    if (mark == std::string_view::npos || mark == 0 || !is_utf8(assignment)) {
      fail(Errc::invalid_argument, "found {}, expected NAME=VALUE or a JSON object, in UTF-8",
           quote_json(assignment));
    }
    changes.set(assignment.substr(0, mark), value_text(assignment.substr(mark + 1)));
  }
  return changes;
} catch (const Error& error) {
  fail(Errc::invalid_argument, "--set: {}", error.what());
}

/// A name may hold commas, so a list that was meant as several names would remove nothing.
void warn_of_listed_names(const ArrayOrGroup& node, const std::vector<std::string>& removed) {
  for (const std::string& name : removed) {
    if (name.find_first_of(",[") == std::string::npos) continue;
    if (ObjectText(node.attributes_text()).get(name)) continue;
    print_message(fmt::format("warning: there is no attribute {}; give --remove once for each name",
                              quote_json(name)));
  }
}

/// Lays out JSON text in ASCII, with a line for each member and each list on one line. Numbers keep
/// their text.
std::string laid_out(std::string_view json, int depth = 0) {
  if (json.starts_with('{')) {
    const ObjectText given(json);
    ObjectText object;
    for (const auto& [name, value] : given.members()) object.add(name, laid_out(value, depth + 1));
    return object.text(depth);
  }
  std::string line;
  for (std::size_t at = 0; at < json.size();) {
    const std::size_t end = json[at] == '"' ? end_of_json_string(json, at) : at + 1;
    line += trim(json.substr(at, end - at));
    if (json[at] == ',' || json[at] == ':') line += ' ';
    at = end;
  }
  return escape_non_ascii(line);
}

int print_attributes(const ArrayOrGroup& node, const std::optional<std::string>& name) {
  const std::string attributes = node.attributes_text();
  QuirkPrinter().print(node.quirks());
  const std::optional<std::string> value = name ? ObjectText(attributes).get(*name) : attributes;
  if (!value) {
    print_message(node.path() + ": there is no attribute " + quote_json(*name));
    return exit_bad_data;
  }
  print(laid_out(*value) + "\n");
  return exit_done;
}

int print_names(const Array& array) {
  const DimensionNames names = array.dimension_names();
  QuirkPrinter().print(array.quirks());
  print(dimension_names_text(names) + "\n");
  return exit_done;
}

void change(const AttrsArguments& arguments, const Context& context) {
  const ObjectText changes = parse_assignments(arguments.set);
  const DimensionNames names =
      parse_list(arguments.set_names.value_or(""), "--set-dimension-names");
  const DeferredSignals deferred;
  const ArrayOrGroup node = open(
      arguments.path, {.mode = Mode::read_write, .durable = arguments.durable, .context = context});
  warn_of_listed_names(node, arguments.remove);
  if (arguments.set_names) node.array().set_dimension_names(names);
  if (!arguments.set.empty() || !arguments.remove.empty())
    node.update_attributes_text(changes.line(), arguments.remove);
  node.flush();
}

int run(const AttrsArguments& arguments, const Context& context) {
  const bool changes = !arguments.set.empty() || !arguments.remove.empty() || arguments.set_names;
  if (int{changes} + int{arguments.get.has_value()} + int{arguments.get_names} > 1) {
    fail(Errc::invalid_argument, "--get, --dimension-names and changes cannot be combined");
  }
  if (changes) {
    change(arguments, context);
    return exit_done;
  }
  const ArrayOrGroup node = open(arguments.path, {.context = context});
  return arguments.get_names ? print_names(node.array()) : print_attributes(node, arguments.get);
}

}  // namespace

void add_attrs(CommandLine& line) {
  const auto arguments = std::make_shared<AttrsArguments>();
  line.add("attrs", "Print or change attributes and dimension names")
      .argument("path", arguments->path, "An array or group")
      .argument("--get", arguments->get, "Print only this attribute")
      .argument("--set", arguments->set,
                "NAME=VALUE, where VALUE is JSON or a plain string; or a JSON object of several")
      .argument("--remove", arguments->remove, "Remove this attribute, if it is there")
      .flag("--dimension-names", arguments->get_names, "Print the array's dimension names")
      .argument("--set-dimension-names", arguments->set_names,
                "As y,x or a JSON list; an empty text removes them")
      .flag("--durable", arguments->durable, "Sync the change to the disk")
      .examples({"attrs scan.zarr/raw", "attrs scan.zarr/raw --get units",
                 "attrs scan.zarr/raw --set units=nm --set 'scale=[4, 4]' --remove draft",
                 "attrs scan.zarr/raw --set-dimension-names y,x"})
      .runs([arguments](const Context& context) { return run(*arguments, context); });
}

}  // namespace omnizarr::cli
