#include "conformance/replies.hpp"

#include "conformance/metadata_match.hpp"
#include "core/error.hpp"

namespace omnizarr::conformance {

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
  if (!reply["ops"].is_list()) return greeting;
  for (const JsonCursor& op : reply["ops"].items()) greeting.ops.insert(member_text(op));
  return greeting;
}

}  // namespace omnizarr::conformance
