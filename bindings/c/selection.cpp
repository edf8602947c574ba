#include <optional>

#include "bindings/c/handles.hpp"

using namespace omnizarr::c;
using omnizarr::Index;

namespace {

template <class Make>
oz_status add_entry(oz_selection* selection, const Make& make) noexcept {
  return guarded([&] { checked(selection, "selection").entries.push_back(make()); });
}

std::optional<std::int64_t> range_bound(std::int64_t position) {
  return position == OZ_OPEN_END ? std::nullopt : std::optional(position);
}

}  // namespace

oz_status oz_selection_new(oz_selection** selection) {
  return hand_over(selection, [] { return oz_selection(); });
}

oz_status oz_selection_parse(const char* text, oz_selection** selection) {
  return hand_over(selection, [&] {
    return oz_selection{{}, omnizarr::parse_selection(required(text, "text"))};
  });
}

void oz_selection_free(oz_selection* selection) { free_handle(selection); }

oz_status oz_selection_add_range(oz_selection* selection, int64_t start, int64_t stop,
                                 int64_t step) {
  return add_entry(selection,
                   [&] { return omnizarr::range(range_bound(start), range_bound(stop), step); });
}

oz_status oz_selection_add_position(oz_selection* selection, int64_t position) {
  return add_entry(selection, [&] { return Index(position); });
}

oz_status oz_selection_add_ellipsis(oz_selection* selection) {
  return add_entry(selection, [] { return omnizarr::ellipsis; });
}

oz_status oz_selection_add_list(oz_selection* selection, const int64_t* positions, size_t count) {
  return add_entry(selection, [&] { return Index::list(items(positions, count, "positions")); });
}

oz_status oz_selection_add_mask(oz_selection* selection, const uint8_t* mask, size_t count) {
  return add_entry(selection, [&] { return Index::mask(items(mask, count, "mask")); });
}

oz_status oz_selection_add_coordinates(oz_selection* selection, const int64_t* positions,
                                       size_t count) {
  return add_entry(selection,
                   [&] { return Index::coordinates(items(positions, count, "positions")); });
}
