// Opening and creating arrays and groups, their attributes, and the members of groups.
#include "bindings/c/handles.hpp"
#include "bindings/c/values.hpp"

using namespace omnizarr::c;

oz_node::oz_node(const omnizarr::ArrayOrGroup& opened) : any(opened) {
  if (!any.is_array()) {
    group = any.group();
    return;
  }
  try {
    array = any.array();
  } catch (const omnizarr::Error& error) {
    if (error.code() != omnizarr::Errc::unsupported) throw;
    unsupported = std::current_exception();
  }
}

namespace omnizarr::c {

const Array& array_of(const oz_node* node) {
  if (checked(node, "array").unsupported) std::rethrow_exception(node->unsupported);
  if (!node->array)
    throw Error(Errc::invalid_argument, "found a group, expected an array", node->any.path());
  return *node->array;
}

const Group& group_of(const oz_node* node) {
  if (!checked(node, "group").group)
    throw Error(Errc::invalid_argument, "found an array, expected a group", node->any.path());
  return *node->group;
}

namespace {

/// Calls `action` with the handle that has the node's current metadata.
template <class Action>
auto with_current_handle(const oz_node* node, const Action& action) {
  if (checked(node, "node").array) return action(*node->array);
  return node->group ? action(*node->group) : action(node->any);
}

oz_array_options array_struct(const oz_array_options* options) {
  return struct_from(required(options, "options"), OZ_SIZE_THROUGH(oz_array_options, metadata),
                     "oz_array_options");
}

oz_group_options group_struct(const oz_group_options* options) {
  return struct_from(options, OZ_SIZE_THROUGH(oz_group_options, format), "oz_group_options");
}

ArrayOptions array_settings(const oz_array_options& given) {
  const Flags flags(given.flags, OZ_OVERWRITE | OZ_DURABLE);
  ArrayOptions settings{.metadata = text_or_empty(given.metadata),
                        .overwrite = flags.has(OZ_OVERWRITE),
                        .durable = flags.has(OZ_DURABLE),
                        .context = context_of(given.context)};
  if (!settings.metadata.empty()) return settings;
  settings.data_type = DataType::parse(required(given.data_type, "data_type"));
  settings.shape = shape_from(given.shape, given.rank, "shape");
  if (given.rank == 0 && given.shape != nullptr)
    refuse("rank", "found 0 with a shape; an array with no axes has a null shape");
  settings.chunks = optional_shape_from(given.chunks, given.rank, "chunks");
  settings.shards = optional_shape_from(given.shards, given.rank, "shards");
  settings.codecs = list_from(given.codecs, "codecs");
  settings.fill_value = text_or_empty(given.fill_value);
  settings.dimension_names = dimension_names_from(given.dimension_names, "dimension_names");
  settings.format = format_from(given.format);
  settings.separator = separator_from(given.separator);
  return settings;
}

GroupOptions group_settings(const oz_group_options& given) {
  const Flags flags(given.flags, OZ_OVERWRITE | OZ_DURABLE);
  return {.format = format_from(given.format),
          .overwrite = flags.has(OZ_OVERWRITE),
          .durable = flags.has(OZ_DURABLE),
          .context = context_of(given.context)};
}

template <class Options>
Options for_member(const Options& given) {
  if (given.context != nullptr || given.store != nullptr)
    refuse("options", "a member has the context and the store of its group, so both must be null");
  return given;
}

}  // namespace
}  // namespace omnizarr::c

oz_status oz_open(const char* path, const oz_open_options* options, oz_node** node) {
  return hand_over(node, [&] {
    // NOLINTBEGIN(bugprone-sizeof-expression): the last member is a pointer.
    const auto given =
        struct_from(options, OZ_SIZE_THROUGH(oz_open_options, store), "oz_open_options");
    // NOLINTEND(bugprone-sizeof-expression)
    const Flags flags(given.flags, OZ_WRITABLE | OZ_STRICT | OZ_DURABLE | OZ_IGNORE_CONSOLIDATED);
    const omnizarr::OpenOptions settings{
        .mode = flags.has(OZ_WRITABLE) ? omnizarr::Mode::read_write : omnizarr::Mode::read,
        .strict = flags.has(OZ_STRICT),
        .durable = flags.has(OZ_DURABLE),
        .consolidated = !flags.has(OZ_IGNORE_CONSOLIDATED),
        .context = context_of(given.context)};
    const std::string place = required(path, "path");
    const auto store = store_of(given.store);
    return oz_node(store ? omnizarr::open(store, place, settings)
                         : omnizarr::open(place, settings));
  });
}

oz_status oz_create_array(const char* path, const oz_array_options* options, oz_node** array) {
  return hand_over(array, [&] {
    const oz_array_options given = array_struct(options);
    const std::string place = required(path, "path");
    const auto store = store_of(given.store);
    return oz_node(store ? create_array(store, place, array_settings(given))
                         : create_array(place, array_settings(given)));
  });
}

oz_status oz_create_group(const char* path, const oz_group_options* options, oz_node** group) {
  return hand_over(group, [&] {
    const oz_group_options given = group_struct(options);
    const std::string place = required(path, "path");
    const auto store = store_of(given.store);
    return oz_node(store ? create_group(store, place, group_settings(given))
                         : create_group(place, group_settings(given)));
  });
}

void oz_node_free(oz_node* node) { free_handle(node); }

oz_status oz_node_is_array(const oz_node* node, int32_t* is_array) {
  return guarded(
      [&] { *required(is_array, "is_array") = checked(node, "node").any.is_array() ? 1 : 0; });
}

oz_status oz_node_format(const oz_node* node, int64_t* format) {
  static_assert(OZ_FORMAT_V2 == static_cast<int>(omnizarr::Format::v2) &&
                OZ_FORMAT_NETCDF3 == static_cast<int>(omnizarr::Format::netcdf3));
  return guarded([&] {
    *required(format, "format") = static_cast<std::int64_t>(
        with_current_handle(node, [](const auto& handle) { return handle.format(); }));
  });
}

oz_status oz_node_path(const oz_node* node, oz_text** path) {
  return hand_over(path, [&] { return oz_text{{}, checked(node, "node").any.path()}; });
}

oz_status oz_node_attributes(const oz_node* node, oz_text** json) {
  return hand_over(json, [&] {
    return oz_text{
        {}, with_current_handle(node, [](const auto& handle) { return handle.attributes_text(); })};
  });
}

oz_status oz_node_update_attributes(oz_node* node, const char* json) {
  return guarded([&] {
    with_current_handle(
        node, [&](const auto& handle) { handle.update_attributes_text(required(json, "json")); });
  });
}

oz_status oz_node_remove_attribute(oz_node* node, const char* name) {
  return guarded([&] {
    const std::vector<std::string> names{std::string(required(name, "name"))};
    with_current_handle(node,
                        [&](const auto& handle) { handle.update_attributes_text("{}", names); });
  });
}

oz_status oz_node_flush(oz_node* node) {
  return guarded([&] { checked(node, "node").any.flush(); });
}

oz_status oz_group_members(const oz_node* group, oz_strings** names) {
  return hand_over(names, [&] {
    oz_strings list;
    for (const omnizarr::Child& child : group_of(group).children()) list.add(child.name);
    return list;
  });
}

oz_status oz_group_open(const oz_node* group, const char* name, oz_node** member) {
  return hand_over(member, [&] { return oz_node(group_of(group).open(required(name, "name"))); });
}

oz_status oz_group_create_array(oz_node* group, const char* name, const oz_array_options* options,
                                oz_node** array) {
  return hand_over(array, [&] {
    const omnizarr::ArrayOptions settings = array_settings(for_member(array_struct(options)));
    return oz_node(group_of(group).create_array(required(name, "name"), settings));
  });
}

oz_status oz_group_create_group(oz_node* group, const char* name, const oz_group_options* options,
                                oz_node** member) {
  return hand_over(member, [&] {
    const omnizarr::GroupOptions settings = group_settings(for_member(group_struct(options)));
    return oz_node(group_of(group).create_group(required(name, "name"), settings));
  });
}

oz_status oz_group_erase(oz_node* group, const char* name) {
  return guarded([&] { group_of(group).erase(required(name, "name")); });
}

oz_status oz_group_consolidate(oz_node* group) {
  return guarded([&] { group_of(group).consolidate(); });
}
