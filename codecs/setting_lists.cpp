#include "codecs/setting_lists.hpp"

#include <limits>

#include "codecs/settings.hpp"

namespace omnizarr {

Dims parse_axis_setting(const JsonCursor& setting, std::int64_t least) {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  if (setting.is_integer()) {
    const std::int64_t only = setting.integer(least, most);
    setting.tolerate(QuirkId::scalar_for_list, setting.shown() + " is not a list");
    return {only};
  }
  if (!setting.is_list() || setting.items().size() > max_rank) return setting.dims(least);
  Dims values;
  for (const JsonCursor& item : setting.items()) {
    values.push_back(Settings::unquoted(item).integer(least, most));
  }
  return values;
}

}  // namespace omnizarr
