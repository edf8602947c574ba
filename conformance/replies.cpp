#include "conformance/replies.hpp"

#include <algorithm>

#include "conformance/metadata_match.hpp"
#include "core/error.hpp"
#include "core/type_spelling.hpp"

namespace omnizarr::conformance {
namespace {

/// Fixed bytes and subarrays have no registered spelling in Zarr v3.
bool has_v3_spelling(const DataType& type) {
  return type.kind() != Kind::fixed_bytes &&
         std::ranges::all_of(type.fields(), [](const DataType::Field& field) {
           return field.shape.empty() && has_v3_spelling(field.type);
         });
}

bool can_mean(const JsonCursor& spelling, const DataType& type) {
  try {
    const DataType stated = parse_v3_type(spelling);
    return stated == type || (!has_v3_spelling(type) && number_format(stated) == nullptr);
  } catch (const Error&) {
    // Libraries have names of their own for the other types, which say nothing either way.
    return !is_core_number(type);
  }
}

}  // namespace

std::string member_text(const JsonCursor& member) {
  constexpr std::size_t longest_message = 2000;
  if (!member.exists()) return "";
  return (member.is_string() ? member.string() : member.text()).substr(0, longest_message);
}

JsonCursor parse_reply(const std::string& line, std::uint64_t id) {
  try {
    JsonCursor reply = JsonCursor::parse(line);
    const JsonCursor status = reply["status"];
    if (reply["id"].number() == id &&
        (status.is("ok") || status.is("error") || status.is("unsupported"))) {
      return reply;
    }
  } catch (const Error&) {  // Reported below, with the line.
  }
  throw DriverFault(Verdict::crash, fmt::format("expected a reply to request {}, but it printed {}",
                                                id, line.substr(0, 200)));
}

Outcome judge_members(const ObjectText& expected, const JsonCursor& reply) {
  for (const auto& [name, text] : expected.members()) {
    const JsonCursor right = JsonCursor::parse(text);
    const JsonCursor found = reply[name];
    // A library need not tell an array without names from one whose names are all null.
    if (same_json(right, found) || (name == "dimension_names" && found.exists() &&
                                    has_no_names(right) && has_no_names(found))) {
      continue;
    }
    return {Verdict::wrong_data, fmt::format("the reply has the wrong {}", name),
            Difference{name, right.text(), found.exists() ? member_text(found) : "nothing"}};
  }
  return {};
}

Outcome judge_data_type(const DataType& expected, const JsonCursor& reply) {
  const JsonCursor found = reply["data_type"];
  if (!found.exists() || found.is_null() || can_mean(found, expected)) return {};
  return {Verdict::wrong_data, "the reply has the wrong data_type",
          Difference{"data_type", expected.name(), member_text(found)}};
}

Outcome judge_description(const Step& step, const JsonCursor& reply) {
  if (!reply["data_type"].exists()) return {Verdict::wrong_data, "the reply has no data_type"};
  ObjectText stated;
  for (const auto& [name, text] : step.reply.members()) {
    if (name == "shape" || (name != "data_type" && reply[name].exists())) stated.add(name, text);
  }
  const Outcome outcome = judge_data_type(DataType::parse(*step.reply.get("data_type")), reply);
  return outcome.verdict == Verdict::pass ? judge_members(stated, reply) : outcome;
}

std::string lacking_for(const Step& step, const Greeting& greeting) {
  if (!greeting.ops.contains(step.op)) return "operation " + step.op;
  for (const std::string member : {"child", "overwrite", "indices", "points"}) {
    if (step.members.get(member) && !greeting.features.contains(member)) return "feature " + member;
  }
  const std::string store = step.store();
  if (!store.empty() && !greeting.features.contains(store)) return "feature " + store;
  return "";
}

Greeting parse_greeting(const JsonCursor& reply) {
  if (!reply["status"].is("ok")) {
    throw DriverFault(Verdict::crash, "it refused hello: " + member_text(reply["message"]));
  }
  if (reply["protocol"].exists() && reply["protocol"].text() != "1") {
    throw DriverFault(Verdict::crash,
                      "it speaks protocol " + reply["protocol"].shown() + ", not 1");
  }
  Greeting greeting{.version = member_text(reply["version"]),
                    .takes_any_path = member_text(reply["any_path"]) == "true"};
  if (reply["formats"].is_list()) {
    for (const JsonCursor& format : reply["formats"].items()) {
      std::string name = member_text(format);
      if (name == "2" || name == "3") name.insert(0, 1, 'v');
      if (name == "v2" || name == "v3" || name == "n5") greeting.formats.insert(name);
    }
  }
  if (reply["features"].is_list()) {
    for (const JsonCursor& name : reply["features"].items()) {
      greeting.features.insert(member_text(name));
    }
  }
  if (!reply["ops"].is_list()) return greeting;
  for (const JsonCursor& op : reply["ops"].items()) greeting.ops.insert(member_text(op));
  return greeting;
}

}  // namespace omnizarr::conformance
