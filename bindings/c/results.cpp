// The strings that the C API returns.
#include "bindings/c/handles.hpp"

using namespace omnizarr::c;

const char* oz_text_data(const oz_text* text) {
  return is_handle(text) ? text->bytes.c_str() : nullptr;
}

size_t oz_text_size(const oz_text* text) { return is_handle(text) ? text->bytes.size() : 0; }

void oz_text_free(oz_text* text) { free_handle(text); }

oz_status oz_strings_view(const oz_strings* strings, size_t* count, const int64_t** offsets,
                          const char** bytes) {
  return guarded([&] {
    const oz_strings& list = checked(strings, "strings");
    *required(count, "count") = list.offsets.size() - 1;
    *required(offsets, "offsets") = list.offsets.data();
    *required(bytes, "bytes") = list.bytes.c_str();
  });
}

oz_status oz_strings_get(const oz_strings* strings, size_t index, oz_text** text) {
  return hand_over(text, [&] {
    const oz_strings& list = checked(strings, "strings");
    if (const std::size_t count = list.offsets.size() - 1; index >= count)
      refuse("index",
             "found " + std::to_string(index) + ", expected below " + std::to_string(count));
    return oz_text{
        {},
        {list.bytes.begin() + list.offsets[index], list.bytes.begin() + list.offsets[index + 1]}};
  });
}

void oz_strings_free(oz_strings* strings) { free_handle(strings); }
