// Every command that writes, run on a small workspace with a fault at each of its steps in turn.
#pragma once

#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {

/// A command that changes the workspace, and that can be run again to the same end.
struct Change {
  std::string arguments;
  /// The folder that it replaces in one step, if there is one. Any other file is replaced alone.
  std::string unit{};
  bool takes_durable = true;
  /// Where it runs, within the workspace.
  std::string folder = ".";
  /// One step in so many is tried, for a command that does the same thing many times over.
  int stride = 1;

  /// The script that runs it on helpers/faulty_disk.cpp.
  std::string script(const std::string& settings = "") const;
};

/// The files that the commands find. Among them are the arrays `a` and `s`, `new.npy` of their
/// shape, and the folder `empty`.
const Tree& workspace();
std::vector<Change> changes();

/// A conversion that is stopped keeps a hidden folder, to be resumed.
Tree without_kept_work(Tree tree);

/// A run that met a fault.
struct Mishap {
  const Change& change;
  const std::string& folder;
  Outcome outcome;
  Tree found;
  /// The workspace after a run that met none.
  const Tree& finished;

  /// Checks that each file, and the unit as a whole, is as it was or as it was to be.
  void check_old_or_new() const;
  /// Checks that running the command again finishes it.
  void check_rerun() const;
};

/// Runs `change` with a fault at each step, on a new workspace each time.
void at_each_step(const Change& change, const std::string& settings,
                  const std::function<void(const Mishap&)>& check);

}  // namespace omnizarr::testing
