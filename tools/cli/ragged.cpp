#include "tools/cli/ragged.hpp"

#include <nlohmann/json.hpp>

namespace omnizarr::cli {

std::optional<DataType> ragged_item_type(const Array& array) {
  if (array.format() != Format::v2 || array.data_type().kind() != DataType::Kind::bytes)
    return std::nullopt;
  // The array has been opened, so its first codec has an id, and the settings of that id.
  nlohmann::json document = array.metadata();
  nlohmann::json& codec =
      document["filters"].empty() ? document["compressor"] : document["filters"][0];
  if (codec["id"] != "vlen-array") return std::nullopt;
  return DataType::parse(codec["dtype"].dump());
}

}  // namespace omnizarr::cli
