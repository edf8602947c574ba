// Repairs of metadata. Only the members that have a quirk are respelled; the rest keep their text.
#include <algorithm>

#include "core/json_text.hpp"
#include "core/text.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/plain_text_fill.hpp"
#include "zarr/metadata/v2.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/ops/validate/survey.hpp"

namespace omnizarr {
namespace {

bool is_kind(const Quirk& quirk, QuirkId id) { return quirk.id == quirk_kind(id).name; }

/// Whether respelling would drop or change something that was meant.
bool is_lossy(const Quirk& quirk) {
  return is_kind(quirk, QuirkId::v2_extra_member) || is_kind(quirk, QuirkId::codec_extra_member) ||
         is_kind(quirk, QuirkId::unregistered_data_type) ||
         is_kind(quirk, QuirkId::fill_out_of_range) ||
         (is_kind(quirk, QuirkId::json_bare_nan) && quirk.pointer != "/fill_value");
}

std::string member_of(const Quirk& quirk) {
  return quirk.pointer.empty() ? "" : std::string(split(quirk.pointer, '/')[1]);
}

/// A document that opens, and its repair. It is parsed again after each change, since a log holds
/// only the first place of each kind of quirk.
class DocumentRepair {
 public:
  DocumentRepair(const std::string& text, Format format, bool is_array, const Context& context)
      : members_(text),
        format_(format),
        is_array_(is_array),
        context_(Access::of(context).options) {
    while (respell_a_member()) {
    }
  }

  const std::set<std::string>& ids() const { return ids_; }
  const std::vector<std::string>& changes() const { return changes_; }
  std::string text() const { return members_.text() + "\n"; }

 private:
  /// The attributes are the user's, and may hold anything.
  static std::string without_attributes(ObjectText members) {
    if (members.get("attributes") != "null") members.remove("attributes");
    return members.text();
  }

  std::vector<Quirk> quirks_of(const ObjectText& members) const {
    QuirkLog quirks(false, format_ == Format::v3);
    const std::string text = without_attributes(members);
    const JsonCursor document = JsonCursor::parse(text, "", &quirks);
    const bool is_v2 = format_ == Format::v2;
    if (is_array_) {
      (is_v2 ? parse_v2_array : parse_v3_array)(document, text, {context_});
    } else {
      (is_v2 ? check_v2_group : check_v3_group)(document);
    }
    return quirks.entries();
  }

  bool respell_a_member() {
    const std::vector<Quirk> quirks = quirks_of(members_);
    for (const Quirk& quirk : quirks) {
      const std::string name = member_of(quirk);
      if (is_lossy(quirk) || !tried_.insert(name).second || !respell(name, quirks)) continue;
      for (const Quirk& settled : quirks) {
        if (member_of(settled) == name && !is_lossy(settled)) ids_.insert(settled.id);
      }
      return true;
    }
    return false;
  }

  bool respell(const std::string& name, const std::vector<Quirk>& quirks) {
    const std::optional<std::string> old = members_.get(name);
    if (old && holds_more_than_is_read(name, *old, quirks)) return false;
    ObjectText changed = members_;
    try {
      const std::optional<std::string> value = proper_value(name);
      if (value == old) return false;
      value ? changed.set(name, *value) : changed.remove(name);
      quirks_of(changed);
      const bool is_short = value && value->size() <= 60 && value->find('\n') == std::string::npos;
      changes_.push_back(is_short ? fmt::format("set {} to {}", name, *value)
                                  : (value ? "respell " : "remove ") + name);
    } catch (const Error&) {
      return false;  // The spec has no spelling for it.
    }
    members_ = std::move(changed);
    return true;
  }

  /// Respelled codecs have only the settings and extensions that omnizarr knows.
  static bool holds_more_than_is_read(const std::string& name, const std::string& value,
                                      const std::vector<Quirk>& quirks) {
    if (value.find("must_understand") != std::string::npos) return true;
    const bool has_codecs = value.find("\"id\"") != std::string::npos || name == "codecs";
    return has_codecs && std::any_of(quirks.begin(), quirks.end(), [](const Quirk& quirk) {
             return is_kind(quirk, QuirkId::codec_extra_member);
           });
  }

  /// Nothing if the member is better left out.
  std::optional<std::string> proper_value(const std::string& name) const {
    if (name == "attributes") return "{}";
    if (!is_array_) return std::nullopt;
    ObjectText source(without_attributes(members_));
    if (name != "fill_value") source.set("fill_value", "null");  // It may be out of range.
    return ObjectText(
               author_from_document(source.text(), "", context_, OddSettings::use_default).document)
        .get(name);
  }

  ObjectText members_;
  const Format format_;
  const bool is_array_;
  const ContextOptions& context_;
  std::set<std::string> tried_;
  std::set<std::string> ids_;
  std::vector<std::string> changes_;
};

void add_repair(Survey& survey, const Location& location, std::string_view name,
                std::vector<std::string> ids, std::string action,
                std::function<std::optional<std::string>(const std::optional<std::string>&)> edit) {
  survey.repaired_documents.insert(location.key(name));
  survey.repairs.push_back(
      {{std::move(ids), location.show(name), std::move(action)},
       [location, name, edit = std::move(edit), durable = survey.options.durable] {
         edit_document(location, name, durable, edit);
       }});
}

void plan_renaming(Survey& survey, const SurveyedArray& array, const std::string& id) {
  std::vector<std::pair<std::string, std::string>> moves;
  moves.reserve(array.misnamed.size());
  for (const std::string& key : array.misnamed) {
    moves.emplace_back(key, array.state->metadata.keys.key(array.index_of(key)));
  }
  const auto rename_all = [location = array.state->node->location(), moves = std::move(moves),
                           durable = survey.options.durable] {
    Store& store = *location.store;
    for (const auto& [from, to] : moves) {
      const std::shared_ptr<Blob> blob = store.open(location.key(from), {});
      if (!blob) continue;
      const Bytes value = blob->read(0, blob->size());
      if (store.put(location.key(to), {&value, 1}, {.if_absent = true, .durable = durable})) {
        store.erase(location.key(from), {.if_version = blob->version(), .durable = durable});
      }
    }
  };
  survey.repairs.push_back(
      {{{id},
        array.subject.path,
        fmt::format("give the stated separator to {} of its chunks", array.misnamed.size())},
       rename_all});
}

}  // namespace

void plan_document_repair(Survey& survey, const Node& node, std::string_view name,
                          const std::string& text) {
  if (!node.location().store->traits().writable) return;
  // netCDF-C would misread its fill value in Base64, and without that the document is not valid.
  if (name == v2_array_name && plain_text_fill(JsonCursor::parse(text), node)) return;
  std::string repaired = text;
  std::vector<std::string> ids;
  std::string action;
  if (text.starts_with(byte_order_mark)) {
    repaired.erase(0, byte_order_mark.size());
    ids.emplace_back(quirk_kind(QuirkId::json_byte_order_mark).name);
    action = "drop the byte-order mark";
  }
  if (name == v2_attributes_name && trim(repaired) == "null") {
    repaired = "{}\n";
    ids.emplace_back(quirk_kind(QuirkId::null_member).name);
    action = "write {} for null";
  } else if (name != v2_attributes_name) {
    const DocumentRepair repair(text, node.format(), node.is_array(), survey.options.context);
    if (!repair.changes().empty()) repaired = repair.text();
    ids.insert(ids.end(), repair.ids().begin(), repair.ids().end());
    for (const std::string& change : repair.changes()) {
      action += (action.empty() ? "" : ", ") + change;
    }
  }
  if (ids.empty()) return;
  add_repair(survey, node.location(), name, std::move(ids), std::move(action),
             [text, repaired](const std::optional<std::string>& current) {
               if (current != text) fail(Errc::io, "it has changed since it was checked");
               return std::optional(repaired);
             });
}

void plan_group_creation(Survey& survey, const Location& folder, Format format) {
  if (!folder.store->traits().writable) return;
  add_repair(survey, folder, document_name(format, false),
             {std::string(quirk_kind(QuirkId::implicit_group).name)}, "create an empty group",
             [format](const std::optional<std::string>& current) {
               return current.value_or(author_group(format));
             });
}

void plan_separator_repair(Survey& survey, const SurveyedArray& array) {
  const Node& node = *array.state->node;
  if (array.misnamed.empty() || !node.location().store->traits().writable) return;
  const KeyEncoding& keys = array.state->metadata.keys;
  const std::string id = keys.separator_in_doubt
                             ? std::string(quirk_kind(QuirkId::separator_mismatch).name)
                             : finding_name(FindingId::unreachable_chunk);
  if (array.has_declared_keys) return plan_renaming(survey, array, id);

  const KeyEncoding actual = keys.with_other_separator();
  const std::string separator = quote_json({&actual.separator, 1});
  const bool is_v2 = node.format() == Format::v2;
  const std::string member = is_v2 ? "dimension_separator" : "chunk_key_encoding";
  const std::string value = is_v2 ? separator : v3_key_encoding_text(actual);
  add_repair(survey, node.location(), document_name(node.format(), true), {id},
             "state the separator " + separator,
             [member, value](const std::optional<std::string>& current) {
               if (!current) fail(Errc::not_found, "it has been erased");
               parse_shared_json(*current);
               return std::optional(ObjectText(*current).set(member, value).text() + "\n");
             });
}

}  // namespace omnizarr
