// The metadata of one node.
#include "zarr/metadata/documents.hpp"
#include "zarr/ops/validate/survey.hpp"

namespace omnizarr {
namespace {

JsonCursor member_of(const JsonCursor& value, std::string_view name) {
  return (value.is_object() ? value : value.replaced_by("{}"))[name];
}

/// The name of a codec, type or grid in either format, or else the value as it stands.
std::string name_of(const JsonCursor& value) {
  for (const JsonCursor& name : {value, member_of(value, "name"), member_of(value, "id")}) {
    if (name.is_string()) return name.string().substr(0, 80);
  }
  return value.shown();
}

/// Lists are flattened, and a shard's codecs follow it in brackets.
void append_codecs(const JsonCursor& codecs, std::string& text) {
  if (!codecs.exists() || codecs.is_null()) return;
  if (codecs.is_list()) {
    for (const JsonCursor& codec : codecs.items()) append_codecs(codec, text);
    return;
  }
  text += (text.empty() ? "" : " + ") + name_of(codecs);
  std::string inner;
  append_codecs(member_of(member_of(codecs, "configuration"), "codecs"), inner);
  if (!inner.empty()) text += "(" + inner + ")";
}

/// It takes the members as they stand, so that an array that cannot be opened is described too.
std::string describe_document(const JsonCursor& document, Format format) {
  const bool is_v2 = format == Format::v2;
  const JsonCursor grid = member_of(document, "chunk_grid");
  const JsonCursor chunks = is_v2 ? member_of(document, "chunks")
                                  : member_of(member_of(grid, "configuration"), "chunk_shape");
  std::string codecs;
  for (const std::string_view name : {"codecs", "filters", "compressor"}) {
    if (is_v2 != (name == "codecs")) append_codecs(member_of(document, name), codecs);
  }
  const bool is_regular = is_v2 || name_of(grid) == "regular";
  return fmt::format("v{}, shape {}, {}, {}, codecs {}", is_v2 ? 2 : 3,
                     member_of(document, "shape").shown(),
                     name_of(member_of(document, is_v2 ? "dtype" : "data_type")),
                     is_regular ? "chunks " + chunks.shown() : "grid " + name_of(grid),
                     codecs.empty() ? "none" : codecs);
}

std::string describe(const Node& node, const ArrayMetadata* array) {
  if (!is_zarr(node.format()) && array != nullptr) {
    return fmt::format("shape {}, {}, chunks {}", to_string(array->shape), array->type().name(),
                       to_string(array->grid.largest_chunk()));
  }
  try {
    const JsonCursor document = JsonCursor::parse(node.document());
    return is_zarr(node.format()) ? describe_document(document, node.format()) : document.shown();
  } catch (const Error&) {
    return "its metadata is damaged";
  }
}

/// Returns the JSON text of the attributes.
std::string check_attributes(Survey& survey, const Node& node, const Subject& subject,
                             QuirkLog& quirks) {
  // In v3 they have been checked with the rest of the document.
  if (node.format() == Format::v3) {
    QuirkLog known(false, false);
    return node.attributes_text(known);
  }
  const Location& location = node.location();
  const auto text =
      node.format() == Format::v2 ? read_document(location, v2_attributes_name) : std::nullopt;
  if (text) survey.documents[location.key(v2_attributes_name)] = *text;
  std::string attributes = node.attributes_text(quirks);
  if (!text) return attributes;
  check_ascii(survey.findings, subject, *text, location.show(v2_attributes_name));
  plan_document_repair(survey, node, v2_attributes_name, *text);
  return attributes;
}

void survey_array(Survey& survey, const NodePtr& node, const Subject& subject,
                  const ArrayMetadata* metadata) {
  survey.report.arrays.push_back({subject.path, describe(*node, metadata)});
  if (metadata == nullptr) return;
  survey.findings.attempt(subject, [&] {
    const Array handle = array_handle(node, {.context = survey.options.context});
    survey.report.arrays.back().opens = true;
    if (survey.options.metadata_only) return;
    survey.arrays.push_back(
        {subject, handle, Access::of(handle).state(), survey.report.arrays.size() - 1});
    list_chunks(survey, survey.arrays.back());
  });
}

}  // namespace

void survey_node(Survey& survey, const NodePtr& node) {
  const Subject subject{node->location().shown, node->format()};
  QuirkLog quirks(false, node->format() == Format::v3);
  std::optional<ArrayMetadata> metadata;
  const bool is_valid = survey.findings.attempt(subject, [&] {
    if (node->is_array()) {
      metadata = node->array_metadata({Access::of(survey.options.context).options}, quirks);
    } else {
      node->check_group(quirks);
    }
  });
  const ArrayMetadata* array = metadata ? &*metadata : nullptr;
  if (is_valid && is_zarr(node->format())) {
    survey.findings.attempt(subject, [&] { check_portability(survey.findings, *node, array); });
    if (!quirks.entries().empty()) {
      plan_document_repair(survey, *node, document_name(node->format(), node->is_array()),
                           node->document());
    }
  }
  survey.findings.add(subject, quirks);

  QuirkLog attribute_quirks(false, false);
  survey.findings.attempt(subject, [&] {
    if (!is_valid && node->format() == Format::v3) return;
    const std::string attributes = check_attributes(survey, *node, subject, attribute_quirks);
    if (array != nullptr) survey.cf.add_array(*node, *array, attributes);
    if (!node->is_array()) survey.cf.add_group(*node, attributes);
    if (array != nullptr) survey.ome.add_array(*node, *array, attributes);
    if (!node->is_array()) survey.ome.add_group(node, attributes);
  });
  survey.findings.add(subject, attribute_quirks);

  if (node->is_array()) return survey_array(survey, node, subject, array);
  ++survey.report.groups;
}

}  // namespace omnizarr
