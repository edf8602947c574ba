// omnizarr resize. Every array's new shape is worked out and checked before any array changes.
#include <algorithm>
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/dims.hpp"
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

struct ResizeArguments {
  std::string path;
  std::string shape;
  bool shrink = false;
  bool dry_run = false;
  bool durable = false;
};

/// One item of SHAPE: "365", "+31", "time=365", or nothing, which adds 0.
struct AxisChange {
  std::optional<std::string> dimension{};
  std::uint64_t length = 0;
  bool adds = true;

  std::uint64_t applied_to(std::uint64_t old_length) const {
    return length + (adds ? old_length : 0);
  }
};

std::vector<AxisChange> parse_axis_changes(std::string text) {
  const std::string given = text;
  if (text.find_first_of(",=") == std::string::npos)
    std::replace(text.begin(), text.end(), 'x', ',');
  std::vector<AxisChange> changes;
  for (const std::optional<std::string>& item : parse_list(text, "SHAPE")) {
    AxisChange& axis = changes.emplace_back();
    std::string_view number = item ? std::string_view(*item) : "+0";
    if (const std::size_t mark = number.rfind('='); mark != std::string_view::npos) {
      axis.dimension = trim(number.substr(0, mark));
      number = trim(number.substr(mark + 1));
    }
    axis.adds = number.starts_with('+');
    const std::int64_t length = parse_integer(number.substr(axis.adds ? 1 : 0)).value_or(-1);
    if (length < 0 || axis.dimension.has_value() != changes.front().dimension.has_value()) {
      fail(Errc::invalid_argument,
           "SHAPE: found \"{}\", expected lengths such as 365,180, or names such as time=365",
           given);
    }
    axis.length = static_cast<std::uint64_t>(length);
    if (axis.dimension && std::ranges::count(changes, axis.dimension, &AxisChange::dimension) > 1)
      fail(Errc::invalid_argument, "SHAPE: the dimension {} is given twice", *axis.dimension);
  }
  return changes;
}

struct PlannedResize {
  explicit PlannedResize(const Array& handle)
      : array(handle), before(handle.shape()), after(before) {}

  Array array;
  Shape before;
  Shape after;
};

std::vector<PlannedResize> arrays_to_resize(const ArrayOrGroup& node) {
  if (node.is_array()) return {PlannedResize(node.array())};
  const Group group = node.group();
  std::vector<PlannedResize> plans;
  for (const Child& child : group.children()) {
    if (child.is_array) plans.emplace_back(group.open_array(child.name));
  }
  return plans;
}

/// Arrays that have the new length already are no obstacle, so an interrupted run can be repeated.
void plan_dimension(const AxisChange& axis_change, std::vector<PlannedResize>& plans) {
  const std::string& name = *axis_change.dimension;
  DimensionNames known;
  const PlannedResize* first = nullptr;
  std::uint64_t first_length = 0;
  for (PlannedResize& plan : plans) {
    const DimensionNames names = plan.array.dimension_names();
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
      if (names[axis] && std::ranges::count(known, names[axis]) == 0) known.push_back(names[axis]);
      if (names[axis] != name) continue;
      plan.after[axis] = axis_change.applied_to(plan.before[axis]);
      if (plan.after[axis] == plan.before[axis]) continue;
      if (first == nullptr) {
        first = &plan;
        first_length = plan.before[axis];
      } else if (plan.before[axis] != first_length) {
        fail(Errc::invalid_argument,
             "the dimension {} has the length {} in {}, but {} in {}; resize each array by itself",
             name, first_length, first->array.path(), plan.before[axis], plan.array.path());
      }
    }
  }
  if (std::ranges::count(known, axis_change.dimension) != 0) return;
  fail(Errc::invalid_argument, "there is no dimension {}; {}", quote_json(name),
       known.empty() ? "no axis has a name" : "the names are " + dimension_names_text(known));
}

std::vector<PlannedResize> plan_resizes(const ArrayOrGroup& node,
                                        const std::vector<AxisChange>& changes) {
  const bool by_name = !changes.empty() && changes.front().dimension;
  if (!by_name && !node.is_array()) {
    fail(Errc::invalid_argument,
         "found a group, whose arrays are resized by dimension name, as with time=365");
  }
  std::vector<PlannedResize> plans = arrays_to_resize(node);
  if (by_name) {
    for (const AxisChange& axis_change : changes) plan_dimension(axis_change, plans);
    return plans;
  }
  PlannedResize& plan = plans.front();
  if (changes.size() != plan.before.size()) {
    fail(Errc::invalid_argument, "SHAPE: found {} lengths, expected {} for the shape {}",
         changes.size(), plan.before.size(), to_string(plan.before));
  }
  for (std::size_t axis = 0; axis < changes.size(); ++axis)
    plan.after[axis] = changes[axis].applied_to(plan.before[axis]);
  return plans;
}

void require_allowed_resize(const PlannedResize& plan, bool may_shrink) {
  for (std::size_t axis = 0; axis < plan.before.size(); ++axis) {
    if (plan.after[axis] > std::uint64_t{std::numeric_limits<std::int64_t>::max()})
      fail(Errc::invalid_argument, "the length {} exceeds 2^63 - 1", plan.after[axis]);
    if (plan.after[axis] >= plan.before[axis] || may_shrink) continue;
    fail(Errc::invalid_argument,
         "resizing {} to {} would erase the elements from position {} of axis {} on; nothing was "
         "changed; give --shrink to erase them",
         to_string(plan.before), to_string(plan.after), plan.after[axis], axis);
  }
}

bool has_nczarr_dimensions(const Array& array) {
  const auto names_them = [](const nlohmann::json& object) {
    return object.contains("_nczarr_array") || object.contains("_NCZARR_ARRAY");
  };
  return array.format() == Format::v2 &&
         (names_them(array.metadata()) || names_them(array.attributes()));
}

void resize_node(const ArrayOrGroup& node, const std::vector<AxisChange>& changes,
                 const ResizeArguments& arguments) {
  const auto plans = with_key(node.path(), [&] { return plan_resizes(node, changes); });
  for (const PlannedResize& plan : plans) {
    with_key(plan.array.path(),
             [&] { require_allowed_resize(plan, arguments.shrink || arguments.dry_run); });
  }
  const auto upsets_netcdf = [](const PlannedResize& plan) {
    return plan.after != plan.before && has_nczarr_dimensions(plan.array);
  };
  if (std::ranges::any_of(plans, upsets_netcdf)) {
    print_message(
        fmt::format("warning: {}: netCDF will not open this NCZarr data set until its group's "
                    "_nczarr_group has the new lengths too",
                    node.path()));
  }
  QuirkPrinter quirks;
  bool is_changed = false;
  for (const PlannedResize& plan : plans) {
    if (plan.after == plan.before) continue;
    require_no_stop(signal_stop());
    if (!arguments.dry_run) plan.array.resize(plan.after);
    quirks.print(plan.array.quirks());
    print(fmt::format("{}: {} {} to {}\n", printable(plan.array.path()),
                      arguments.dry_run ? "would resize" : "resized", to_string(plan.before),
                      to_string(plan.after)));
    is_changed = true;
  }
  if (!is_changed) print(printable(node.path()) + ": has these lengths already\n");
}

int run_resize(const ResizeArguments& arguments, const Context& context) {
  const std::vector<AxisChange> changes = parse_axis_changes(arguments.shape);
  const DeferredSignals deferred;
  const ArrayOrGroup node =
      open(arguments.path, {.mode = arguments.dry_run ? Mode::read : Mode::read_write,
                            .durable = arguments.durable,
                            .consolidated = false,
                            .context = context});
  if (node.is_array() || arguments.dry_run) {
    resize_node(node, changes, arguments);
  } else {
    node.group().batch([&](const Group& group) { resize_node(group, changes, arguments); });
  }
  if (!arguments.dry_run) node.flush();
  return exit_done;
}

}  // namespace

void add_resize(CommandLine& line) {
  const auto arguments = std::make_shared<ResizeArguments>();
  line.add("resize", "Change the shape of an array, or a dimension of a group's arrays")
      .argument("PATH", arguments->path, "The array or group")
      .argument("SHAPE", arguments->shape,
                "A length for each axis, as 365,180, or by name, as time=365; +31 adds to a length")
      .flag("--shrink", arguments->shrink, "Allow shorter axes, and erase the elements beyond them")
      .flag("--dry-run", arguments->dry_run, "Print the new shapes, and change nothing")
      .flag("--durable", arguments->durable, "Sync the changes to the disk")
      .examples({"resize scan.zarr/raw 40,8,64", "resize climate.zarr time=+31",
                 "resize climate.zarr time=365 --shrink"})
      .runs([arguments](const Context& context) { return run_resize(*arguments, context); });
}

}  // namespace omnizarr::cli
