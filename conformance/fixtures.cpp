#include "conformance/fixtures.hpp"

#include <algorithm>
#include <limits>

#include "conformance/catalogue/clauses.hpp"
#include "conformance/formula.hpp"
#include "conformance/output_check.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

std::uint64_t count_of(const JsonCursor& value, std::int64_t least) {
  return static_cast<std::uint64_t>(value.integer(least, std::numeric_limits<std::int64_t>::max()));
}

Values fixture_values(const JsonCursor& entry) {
  Values values{parse_v3_type(entry["data_type"]), entry["shape"].dims(0)};
  const JsonCursor terms = entry["formula"];
  const Formula formula{count_of(terms["seed"], 0), count_of(terms["run"], 1),
                        count_of(terms["modulus"], 0)};
  Ranges written;
  if (entry["written"].exists()) {
    for (const JsonCursor& axis : entry["written"].items()) {
      written.push_back({axis.dims(0)[0], axis.dims(0)[1]});
    }
  }
  for_each_index(whole(values.shape), [&](const Dims& index) {
    values.elements.push_back(contains(written, index)
                                  ? formula.element(values.type, values.shape, index)
                                  : hex_bytes(entry["fill_hex"].string()));
  });
  return values;
}

/// No reader owes us an array that has a quirk, or that is not in a folder of Zarr v2 or v3.
bool is_quirky(const JsonCursor& entry, const std::string& path) {
  if (entry["format"].is("n5") || entry["codec"].string().starts_with("draft-")) return true;
  if (!is_folder(path)) return true;
  try {
    const Array array = open_array(path);
    read_values(array);
    return !array.quirks().empty();
  } catch (const Error&) {
    return false;  // The run will tell.
  }
}

Level level_of(const JsonCursor& entry, const std::string& path) {
  if (is_quirky(entry, path)) return Level::quirk;
  const auto core = {"raw", "gzip", "blosc", "crc32c", "transpose", "sharding"};
  const bool is_core =
      is_core_number(parse_v3_type(entry["data_type"])) &&
      std::ranges::any_of(core, [&](auto name) { return entry["codec"].is(name); });
  return is_core ? Level::core : Level::extension;
}

}  // namespace

std::vector<Case> fixture_cases(const std::string& folder) {
  const std::string manifest = folder + "/manifest.json";
  std::vector<Case> cases;
  for (const JsonCursor& entry :
       JsonCursor::parse(load_required_file(manifest), manifest).items()) {
    const std::string path = folder + "/" + entry["path"].string();
    const std::string writer = entry["writer"].string() + " " + entry["writer_version"].string();
    const std::string format = entry["format"].string();
    cases.push_back(
        {.info = {.id = "fixture/" + entry["id"].string(),
                  .suite = Suite::fixture,
                  .level = level_of(entry, path),
                  .feature = "fixtures",
                  .format = format,
                  .summary = "An array that " + writer + " wrote",
                  .spec = format_url(format),
                  .writer = writer,
                  .codec = entry["codec"].string(),
                  .since = entry["since"].exists() ? static_cast<int>(entry["since"].integer(
                                                         1, latest_catalogue_version))
                                                   : 1},
         .script = [entry, path] { return reading(path, fixture_values(entry)); }});
  }
  return cases;
}

}  // namespace omnizarr::conformance
