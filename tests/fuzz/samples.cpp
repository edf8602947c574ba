#include "conformance/catalogue/catalogue.hpp"
#include "conformance/installation.hpp"
#include "core/json_cursor.hpp"
#include "tests/fuzz/target.hpp"

namespace omnizarr::fuzz {

Samples gather_samples() {
  using namespace conformance;
  Samples samples;
  const std::string fixtures = data_folder() + "/fixtures/";
  for (const JsonCursor& entry :
       JsonCursor::parse(load_required_file(fixtures + "manifest.json")).items()) {
    // If the entry is an array within a hierarchy, the sample is the whole hierarchy.
    std::string path = entry["path"].string();
    path = fixtures + path.substr(0, path.find('/', path.find('/') + 1));
    if (is_folder(path)) {
      samples.stores.push_back(load_files(path));
    } else {
      samples.zip_files.push_back(load_required_file(path));
    }
  }
  for (const Case& each : catalogue()) {
    if (each.info.feature == "large") continue;  // Too large to be good seeds.
    if (Files files = each.script().files; !files.empty()) {
      samples.stores.push_back(std::move(files));
    }
  }
  return samples;
}

}  // namespace omnizarr::fuzz
