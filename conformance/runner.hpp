// Running cases against drivers, in parallel, and collecting the results.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "conformance/driver_specs.hpp"
#include "conformance/session.hpp"

namespace omnizarr::conformance {

/// Which cases to run.
struct Filter {
  std::vector<std::string> run{};  ///< Globs; none means all.
  std::vector<std::string> skip{};
  /// The part, from 1, of `parts`. A case's part depends on its id alone.
  std::uint64_t part = 1;
  std::uint64_t parts = 1;
  int catalogue_version = latest_catalogue_version;  ///< Later cases are left out.

  bool takes(const std::string& id) const;
  bool takes(const CaseInfo& info) const {
    return info.since <= catalogue_version && takes(info.id);
  }
};

struct RunOptions {
  Filter filter{};
  std::optional<double> seconds{};  ///< For each case.
  std::size_t jobs = 0;             ///< How many drivers work at once; 0 for all.
  /// Where the stores of failures go. Without one they go to a temporary folder, which stays only
  /// if the run fails.
  std::string keep{};
  std::string command = "omnizarr conform";  ///< How a command that reruns a case begins.
  /// Told how many results there are so far, by one thread at a time.
  std::function<void(std::size_t)> progress{};
};

class Runner {
 public:
  /// Starts the drivers. One that is missing, or does not answer hello, is recorded as not run.
  Runner(std::vector<DriverSpec> drivers, RunOptions options);

  /// Runs those that the filter takes. A twin is run when it is needed, whatever the filter says.
  void run_cases(const std::vector<Case>& cases);
  /// Has every driver write each of `arrays`, and every driver read what was written.
  void run_matrix(const std::vector<Case>& arrays);
  /// Ends the drivers. Run::unconfirmed is left to the caller.
  Run finish();

  // For suites that make their cases as they go. Any thread may add a case or a result.

  const Filter& filter() const { return options_.filter; }
  /// The driver's name, as one segment of an id or a path.
  std::string label(std::size_t driver) const;
  /// The indices of the drivers that were started.
  std::vector<std::size_t> running() const;
  Session& session(std::size_t driver) { return *sessions_[driver]; }
  std::size_t add_case(CaseInfo info);
  /// `arguments` are those that a rerun needs besides the driver and the case.
  void record(std::size_t driver, std::size_t test_case, const Outcome& outcome,
              const std::string& store, const std::string& arguments = {}, double seconds = 0);
  /// The argument that a rerun needs for `reader` to read what `writer` wrote.
  std::string writer_argument(std::size_t writer, std::size_t reader) const;

 private:
  void in_parallel(const std::vector<std::size_t>& drivers,
                   const std::function<void(std::size_t)>& work);
  std::string new_path();
  std::string keep_store(std::size_t driver, const std::string& id, const std::string& store);

  const std::vector<DriverSpec> drivers_;
  const RunOptions options_;
  ScratchFolder scratch_;
  ScratchFolder kept_;
  std::vector<DriverLog> logs_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::mutex mutex_;
  std::size_t paths_ = 0;
  Run run_;
};

}  // namespace omnizarr::conformance
