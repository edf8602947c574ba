// omnizarr consolidate
#include <fmt/format.h>

#include "core/text.hpp"
#include "omnizarr/group.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

struct ConsolidateArguments {
  std::string path;
  bool durable = false;
};

int run(const ConsolidateArguments& arguments, const Context& context) {
  const DeferredSignals deferred;
  const Group group = open_group(
      arguments.path, {.mode = Mode::read_write, .durable = arguments.durable, .context = context});
  QuirkPrinter().print(group.quirks());
  const std::size_t count = group.consolidate();
  ArrayOrGroup(group).flush();
  print(fmt::format("{}: consolidated {} metadata document{}\n", printable(group.path()), count,
                    count == 1 ? "" : "s"));
  return exit_done;
}

}  // namespace

void add_consolidate(CommandLine& line) {
  const auto arguments = std::make_shared<ConsolidateArguments>();
  line.add("consolidate", "Gather the metadata of a hierarchy into one document at its root")
      .argument("path", arguments->path, "A group")
      .flag("--durable", arguments->durable, "Sync the document to the disk")
      .examples({"consolidate climate.zarr"})
      .runs([arguments](const Context& context) { return run(*arguments, context); });
}

}  // namespace omnizarr::cli
