// A case: a store to begin with, and the steps that a driver is taken through.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/files.hpp"
#include "conformance/results.hpp"
#include "conformance/values.hpp"
#include "core/json_text.hpp"

namespace omnizarr::conformance {

/// The steps that the runner takes itself, to judge what a driver has stored.
inline constexpr std::string_view check_array_op = "check_array";  ///< `metadata`, and values.
inline constexpr std::string_view check_group_op = "check_group";  ///< `zarr_format`.
inline constexpr std::string_view check_attributes_op = "check_attributes";  ///< `attributes`.

struct Step {
  std::string op{};      ///< An operation of the protocol, or a check.
  std::string node{};    ///< The path within the store; "" is its root.
  ObjectText members{};  ///< Of the request, but for its files and its selection.
  std::optional<Ranges> selection{};
  std::optional<Values> values{};  ///< Those to write, or those expected.
  ObjectText reply{};              ///< Members that the reply must have.
  bool must_fail = false;
};

struct Script {
  Files files{};
  std::vector<Step> steps{};
  /// A store that exists already, in place of `files`. The steps only read it.
  std::string existing{};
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
};

/// A script that reads the array at `path`, which should hold `values`.
inline Script reading(const std::string& path, Values values) {
  return {.steps = {{.op = "read", .values = std::move(values)}}, .existing = path};
}

}  // namespace omnizarr::conformance
