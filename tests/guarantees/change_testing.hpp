// Every command that writes, run on a small workspace with a fault at each of its steps in turn.
#pragma once

#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {

/// A command that changes the workspace, and gives the same result when it is run again.
struct Change {
  std::string arguments;
  /// The folder that the command replaces in one step, if there is one. Any other file is replaced
  /// on its own.
  std::string unit{};
  bool takes_durable = true;
  /// The command's working folder, within the workspace.
  std::string folder = ".";
  /// Only every stride-th step gets a fault. This suits a command that repeats the same steps many
  /// times.
  int stride = 1;

  /// Returns a script that runs the command with helpers/faulty_disk.cpp preloaded.
  std::string script(const std::string& settings = "") const;
};

/// The files that the commands find. Among them are the arrays `a` and `s`, `new.npy` of their
/// shape, and the folder `empty`.
const Tree& workspace();
std::vector<Change> changes();

/// Removes the hidden work folder that an interrupted conversion keeps in order to resume.
Tree without_kept_work(Tree tree);

/// The result of a run in which a fault was injected.
struct Mishap {
  const Change& change;
  const std::string& folder;
  Outcome outcome;
  Tree found;
  /// The workspace after a run without a fault.
  const Tree& finished;

  /// Checks that each file, and Change::unit as a whole, is either wholly old or wholly new.
  void check_old_or_new() const;
  /// Checks that running the command again finishes it.
  void check_rerun() const;
};

/// Runs `change` with a fault at each step, on a new workspace each time.
void at_each_step(const Change& change, const std::string& settings,
                  const std::function<void(const Mishap&)>& check);

}  // namespace omnizarr::testing
