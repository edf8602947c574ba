// Running the executable from a test.
#pragma once

#include <string>
#include <vector>

#include "tests/support/testing.hpp"

namespace omnizarr::testing {

struct Outcome {
  int exit_code;  ///< 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

Outcome run_omnizarr(const std::vector<std::string>& arguments, const std::string& folder = ".");

/// The same, for a run that must succeed. Returns its standard output.
std::string omnizarr_output(const std::vector<std::string>& arguments,
                            const std::string& folder = ".");

/// Runs a script with /bin/sh, in which `omnizarr` is the executable under test.
Outcome run_shell(const std::string& script, const std::string& folder);

/// The bytes of a .npy file with that header.
std::string npy_file(const std::string& dictionary, std::string_view data);

}  // namespace omnizarr::testing
