// The attributes `units` and `calendar`, with a line break between them. The same two lines serve
// as a pattern of --include and a path.
#include <algorithm>
#include <cstdint>

#include "tests/fuzz/mutation.hpp"
#include "zarr/conventions/time_units.hpp"
#include "zarr/ops/join/glob.hpp"

namespace omnizarr::fuzz {
namespace {

void run_time_units(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\n'));
  const std::string_view calendar = input.substr(std::min(text.size() + 1, input.size()));
  constexpr std::size_t longest_path = 256;
  matches_glob(text, calendar.substr(0, longest_path));
  const std::optional<TimeUnits> units = TimeUnits::parse(text, calendar);
  if (!units) return;
  require(TimeUnits::parse(units->text(), calendar) == units,
          "units can be spelled and read again");
  Random random = random_for(input);
  const auto count = static_cast<std::int64_t>(random()) >> below(random, 64);
  units->decode(static_cast<double>(count) / 7);
  const std::optional<Instant> instant = units->decode(count);
  if (!instant) return;
  std::vector<TimeUnits> others = units->alternatives();
  others.push_back(*units);
  for (const TimeUnits& other : others) {
    const std::optional<Number> encoded = other.encode(*instant);
    const auto again = encoded && encoded->is_integer() ? other.decode(*encoded) : std::nullopt;
    require(!again || again == instant, "a whole count means the time that it was made from");
  }
}

Seeds time_units_seeds(const Samples& /*samples*/) {
  return {"days since 2000-01-01\nnoleap",
          "hours since 1-1-1 00:00:0.0\ngregorian",
          "seconds\n",
          "ms since 1970-01-01T12:30:00.5 -06:00\nproleptic_gregorian",
          "months since 0-1\n360_day",
          "**/[!a-c]?s\\*\nair/tas*"};
}

}  // namespace

const Target time_units_target{"time_units", run_time_units, time_units_seeds, mutate_bytes};

}  // namespace omnizarr::fuzz
