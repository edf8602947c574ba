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
  /// The optional members of requests, and the kinds of store, that it takes.
  std::set<std::string, std::less<>> features{};
};

/// Takes the reply to `hello`. Throws DriverFault if it is a refusal, or of another protocol.
Greeting parse_greeting(const JsonCursor& reply);

/// Returns an operation or a feature that `step` needs and the driver lacks, in words, or "".
std::string lacking_for(const Step& step, const Greeting& greeting);

/// Whether the `data_type` of `reply`, if it has one, is `expected`.
Outcome judge_data_type(const DataType& expected, const JsonCursor& reply);

/// Judges a reply to `describe`, which may leave out all but `shape` and `data_type`.
Outcome judge_description(const Step& step, const JsonCursor& reply);

/// Whether `reply` has each of the members `expected`.
Outcome judge_members(const ObjectText& expected, const JsonCursor& reply);

}  // namespace omnizarr::conformance
