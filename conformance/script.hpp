// A case: a store to begin with, and the steps that a driver is taken through.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "conformance/files.hpp"
#include "conformance/results.hpp"
#include "conformance/values.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"

namespace omnizarr::conformance {

/// The steps that the runner takes itself, to judge what a driver has stored.
inline constexpr std::string_view check_array_op = "check_array";  ///< `metadata`, and values.
inline constexpr std::string_view check_group_op = "check_group";  ///< `zarr_format`.
inline constexpr std::string_view check_attributes_op = "check_attributes";  ///< `attributes`.
/// The store holds Step::files, where a document may be spelled in another way. It has no further
/// documents except below the prefixes in `new`, and no further files below those in `gone`.
inline constexpr std::string_view check_files_op = "check_files";
/// The array's codecs are spelled as a reader of Zarr 3.0 needs them.
inline constexpr std::string_view check_codec_objects_op = "check_codec_objects";

struct Step {
  std::string op{};      ///< An operation of the protocol, or a check.
  std::string node{};    ///< The path within the store; "" is its root.
  ObjectText members{};  ///< Of the request, but for its files and its selection.
  std::optional<Ranges> selection{};
  std::optional<Values> values{};  ///< Those to write, or those expected.
  ObjectText reply{};              ///< Members that the reply must have.
  bool must_fail = false;
  Files files{};  ///< Those that `check_files` expects.
  /// A refusal ends the case, which passes if the store is as it was at the start.
  bool may_fail = false;

  /// The value of the member `store`: "http", "zip", or "" for a folder.
  std::string store() const { return string_member("store"); }
  /// The value of the member `child`, a path below `node`, or "".
  std::string child() const { return string_member("child"); }
  std::string string_member(std::string_view name) const {
    const std::optional<std::string> text = members.get(name);
    return text ? JsonCursor::parse(*text).string() : "";
  }
};

/// How the HTTP server answers the requests for one key.
struct HttpFault {
  unsigned status = 0;  ///< If it is not 0, the server answers with this error.
  bool cuts_body = false;
  bool ignores_range = false;
  /// A request for no more than this many of the last bytes gets no error and no cut.
  std::uint64_t spared_tail = 0;
};

struct Script {
  Files files{};
  std::vector<Step> steps{};
  /// A store that exists already, in place of `files`. The steps only read it.
  std::string existing{};
  Gaps gaps{};
  std::map<std::string, HttpFault> faults{};

  /// Whether no step asks the driver to change anything.
  bool only_reads() const {
    return std::ranges::all_of(steps, [](const Step& step) {
      return step.op == "read" || step.op == "describe" || step.op == "list_children" ||
             step.op.starts_with("get_");
    });
  }
  /// Whether the files are served over HTTP, instead of being saved in a folder.
  bool is_served() const { return !steps.empty() && steps.front().store() == "http"; }
};

struct Case {
  CaseInfo info{};
  std::function<Script()> script{};
  /// Of an invalid case: the id of the valid case that differs from it only in the fault.
  std::string twin{};
  std::string clause{};  ///< The key of the requirement that it tests.
  /// Whether its bytes are spelled out in the catalogue, and come from no encoder.
  bool is_literal = false;
};

struct Outcome {
  Verdict verdict = Verdict::pass;
  std::string message{};
  std::optional<Difference> difference{};
  /// With Verdict::bad_output: a tolerant reader finds the right values all the same.
  bool is_readable = false;
  std::optional<Traffic> traffic{};
};

/// A script that reads the array at `path`, which should hold `values`.
inline Script reading(const std::string& path, Values values) {
  return {.steps = {{.op = "read", .values = std::move(values)}}, .existing = path};
}

}  // namespace omnizarr::conformance
