// The lists that options take.
#include "core/json.hpp"
#include "core/json_text.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tools/cli/list_argument.hpp"

namespace omnizarr::fuzz {
namespace {

void run_list(std::string_view input) {
  std::vector<std::optional<std::string>> items;
  try {
    items = cli::parse_list(input, "--list");
  } catch (const Error& error) {
    return require(error.code() == Errc::invalid_argument, "a bad list is wrong usage");
  }
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(item ? quote_json(*item) : "null");
  require(cli::parse_list(list_text(texts), "--list") == items,
          "a list can be spelled as JSON and parsed again");
}

Seeds list_seeds(const Samples& /*samples*/) {
  return {"z, y,,x", R"(["a,b", null, "\u00e9"])", "('t', None, u'\\xe9',)", "[64, 64]", "(m),[s]"};
}

}  // namespace

const Target list_target{"list", run_list, list_seeds, mutate_json};

}  // namespace omnizarr::fuzz
