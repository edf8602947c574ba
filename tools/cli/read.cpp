#include <memory>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/text.hpp"
#include "omnizarr/group.hpp"
#include "omnizarr/tiles.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/export.hpp"
#include "tools/cli/export_png.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/output_guard.hpp"

namespace omnizarr::cli {
namespace {

struct ReadArguments {
  std::string path;
  std::string slice;
  std::optional<std::string> output;
  std::optional<std::string> range;
  bool strict = false;
  bool check = false;
};

void save(const Array& array, const Selection& selection, const std::string& path) {
  write_output_file(path, [&](const File& file) {
    if (path.ends_with(".npy")) {
      export_npy(array, selection, file);
    } else if (path.ends_with(".npz")) {
      export_npz(array, selection, file);
    } else {
      export_json(array, selection,
                  [&](std::string_view text) { file.write(Parts{Bytes::borrow(as_bytes(text))}); });
    }
  });
}

void save_picture(const Array& array, const Selection& selection,
                  const std::optional<GreyRange>& range, const std::string& path) {
  std::string description;
  write_output_file(
      path, [&](const File& file) { description = export_png(array, selection, range, file); });
  print(fmt::format("{}: {}\n", printable(path), description));
}

void save_to_standard_output(const Array& array, const Selection& selection) {
  File stream = with_step("-o -", binary_standard_output);
  stream_npy(array, selection, stream);
  stream.close();
}

int run_read(const ReadArguments& arguments, const Context& context) {
  const auto& output = arguments.output;
  const bool is_picture = output && output->ends_with(".png");
  if (output && output != "-" && !is_picture && !output->ends_with(".npy") &&
      !output->ends_with(".npz") && !output->ends_with(".json")) {
    fail(Errc::invalid_argument,
         "-o: found \"{}\", expected a name that ends in .npy, .npz, .json or .png, or -", *output);
  }
  std::optional<GreyRange> range;
  if (arguments.range) {
    if (!is_picture) fail(Errc::invalid_argument, "--range is for a picture: give -o NAME.png");
    range = with_step("--range", [&] { return GreyRange::parse(*arguments.range); });
  }
  if (arguments.check && (output || !arguments.slice.empty())) {
    fail(Errc::invalid_argument,
         "--check reads the whole array and keeps nothing, so it takes no -o or --slice");
  }
  const Selection selection =
      with_step("--slice", [&] { return parse_selection(arguments.slice); });
  const ArrayOrGroup node = open(arguments.path, {.strict = arguments.strict, .context = context});
  if (!node.is_array()) {
    throw Error(Errc::unsupported,
                "found a group, expected an array; \"omnizarr info\" lists its members",
                node.path());
  }
  const Array array = node.array();
  // Attributes are parsed on demand, and they can have quirks too.
  if (arguments.strict) array.attributes_text();

  if (arguments.check) {
    read_and_discard(array);
  } else if (output == "-") {
    save_to_standard_output(array, selection);
  } else if (is_picture) {
    require_not_read(*output, arguments.path, array);
    save_picture(array, selection, range, *output);
  } else if (output) {
    require_not_read(*output, arguments.path, array);
    save(array, selection, *output);
  } else {
    export_json(array, selection, [](std::string_view text) { print(text); });
  }
  QuirkPrinter().print(array.quirks());
  return exit_done;
}

}  // namespace

void add_read(CommandLine& line) {
  const auto arguments = std::make_shared<ReadArguments>();
  line.add("read", "Print an array, or save it as .npy, .npz, .json or .png")
      .argument("PATH", arguments->path, "The array")
      .argument("--slice", arguments->slice, "What to read, in NumPy's syntax, with [lists]")
      .argument("-o,--output", arguments->output, "The file to write; - is .npy on standard output")
      .argument("--range", arguments->range,
                "LOW,HIGH: the values that a .png shows as black and white; by default the least "
                "and greatest")
      .flag("--strict", arguments->strict, "Refuse the quirks that the spec forbids")
      .flag("--check", arguments->check, "Decode the whole array and print nothing")
      .examples({"read scan.zarr/raw --slice=0,:4,:4",
                 "read scan.zarr/raw --slice=-10:,::2 -o tail.npy",
                 "read scan.zarr/raw --slice='[3,7,9],:' -o planes.npy",
                 "read scan.zarr/raw --slice=10 -o plane.png --range=0,4095",
                 "read scan.zip/labels --strict -o labels.json"})
      .runs([arguments](const Context& context) { return run_read(*arguments, context); });
}

}  // namespace omnizarr::cli
