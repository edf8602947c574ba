#include "conformance/baseline.hpp"

#include <limits>

#include "core/error.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr::conformance {

Baseline parse_baseline(std::string_view text, std::string_view path) {
  try {
    const JsonCursor report = JsonCursor::parse(text, path);
    Baseline baseline;
    if (const JsonCursor version = report["catalogue_version"]; version.exists()) {
      baseline.catalogue_version =
          static_cast<int>(version.integer(1, std::numeric_limits<int>::max()));
    }
    for (const JsonCursor& result : report["results"].items()) {
      const std::optional<Verdict> verdict = parse_verdict(result["verdict"].string());
      if (!verdict) result["verdict"].expected("a verdict");
      Verdicts& verdicts = baseline.drivers[result["driver"].string()];
      if (!verdicts.emplace(result["case"].string(), *verdict).second) {
        result.refuse("the driver has a second result for " + result["case"].shown());
      }
    }
    if (baseline.drivers.empty()) report["results"].expected("at least one result");
    return baseline;
  } catch (const Error& error) {
    fail(Errc::invalid_argument, "{}; a baseline is a file that conform --json wrote",
         error.what());
  }
}

}  // namespace omnizarr::conformance
