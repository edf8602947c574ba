#include "bindings/c/handles.hpp"
#include "bindings/c/values.hpp"
#include "omnizarr/info.hpp"

using namespace omnizarr::c;

namespace {

/// Throws the array's problem unless the fact is known.
std::string array_fact(const oz_node* array, std::string omnizarr::ArrayInfo::*fact) {
  const omnizarr::NodeInfo node = info(array_of(array), {.metadata_only = true});
  std::string text = node.array.value().*fact;
  if (text.empty() && node.problem) throw omnizarr::Error(*node.problem);
  return text.empty() ? "null" : text;
}

}  // namespace

oz_status oz_array_shape(const oz_node* array, int64_t* lengths, size_t capacity, size_t* rank) {
  return guarded([&] { give_lengths(array_of(array).shape(), lengths, capacity, rank); });
}

oz_status oz_array_chunks(const oz_node* array, int64_t* lengths, size_t capacity, size_t* rank) {
  return guarded([&] { give_lengths(array_of(array).chunks(), lengths, capacity, rank); });
}

oz_status oz_array_shards(const oz_node* array, int64_t* lengths, size_t capacity, size_t* rank) {
  return guarded([&] { give_lengths(array_of(array).shards(), lengths, capacity, rank); });
}

oz_status oz_array_data_type(const oz_node* array, oz_text** name) {
  return hand_over(name, [&] { return oz_text{{}, array_of(array).data_type().name()}; });
}

oz_status oz_data_type_size(const char* name, size_t* size) {
  return guarded([&] {
    const auto type = omnizarr::DataType::parse(required(name, "name"));
    *required(size, "size") = type.is_variable_length() ? 0 : type.size();
  });
}

oz_status oz_array_fill_value(const oz_node* array, oz_text** json) {
  return hand_over(json, [&] {
    return oz_text{{}, array_fact(array, &omnizarr::ArrayInfo::fill_value)};
  });
}

oz_status oz_array_codecs(const oz_node* array, oz_text** json) {
  return hand_over(json, [&] {
    return oz_text{{}, array_fact(array, &omnizarr::ArrayInfo::codecs)};
  });
}

oz_status oz_array_dimension_names(const oz_node* array, oz_strings** names) {
  return hand_over(names, [&] {
    oz_strings list;
    for (const auto& name : array_of(array).dimension_names()) list.add(name.value_or(""));
    return list;
  });
}

oz_status oz_array_set_dimension_names(oz_node* array, const char* json) {
  return guarded([&] {
    array_of(array).set_dimension_names(dimension_names_from(required(json, "json"), "json"));
  });
}

oz_status oz_array_resize(oz_node* array, const int64_t* shape, size_t rank) {
  return guarded([&] { array_of(array).resize(shape_from(shape, rank, "shape")); });
}

oz_status oz_array_refresh(oz_node* array) {
  return guarded([&] { array_of(array).refresh(); });
}
