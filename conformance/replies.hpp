// Reading a driver's replies, which may hold anything.
#pragma once

#include <set>
#include <string>

#include "conformance/driver_process.hpp"
#include "conformance/script.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr::conformance {

/// Throws DriverFault unless `line` is an object with a status that answers the request `id`.
JsonCursor parse_reply(const std::string& line, std::uint64_t id);

/// A member as text for a report: "" if it is missing, and cut short if it is long.
std::string member_text(const JsonCursor& member);

/// What a driver says of itself.
struct Greeting {
  std::string version{};
  std::set<std::string, std::less<>> ops{"read"};
  bool takes_any_path = false;
  std::set<std::string> formats{};  ///< Named as in CaseInfo. Empty if the driver states none.
};

/// Takes the reply to `hello`. Throws DriverFault if it is a refusal, or of another protocol.
Greeting parse_greeting(const JsonCursor& reply);

/// Whether `reply` has each of the members `expected`.
Outcome judge_members(const ObjectText& expected, const JsonCursor& reply);

}  // namespace omnizarr::conformance
