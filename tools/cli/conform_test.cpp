#include <cstdlib>
#include <map>
#include <set>

#include "core/json_cursor.hpp"
#include "core/text.hpp"
#include "tests/support/cli_testing.hpp"

namespace omnizarr::testing {
namespace {

using Strings = std::vector<std::string>;

/// A run of `conform`, with its JSON report.
struct Conform {
  explicit Conform(Strings arguments) {
    arguments.insert(arguments.begin(),
                     {"conform", "--json", folder / "run.json", "--keep", folder / "kept"});
    outcome = run_omnizarr(arguments);
    if (!file_exists(folder / "run.json")) return;
    results = JsonCursor::parse(read_file(folder / "run.json"))["results"].items();
  }

  std::map<std::string, std::size_t> count(const char* member) const {
    std::map<std::string, std::size_t> counts;
    for (const JsonCursor& result : results) ++counts[result[member].string()];
    return counts;
  }

  TempDir folder;
  Outcome outcome{};
  std::vector<JsonCursor> results;
};

/// A shell driver that runs `action` on a read, and otherwise answers with `status`.
std::string shell_driver(const std::string& action, const std::string& status = "ok") {
  return R"(x=while read -r line; do id=${line#*:}; status=)" + status +
         R"(; case $line in *'"hello"'*) status=ok;; *'"read"'*) )" + action +
         R"(;; esac; echo "{\"id\":${id%%,*},\"status\":\"$status\",\"ops\":[\"create\",\"write\",)"
         R"(\"resize\",\"create_group\",\"list_children\",\"get_attributes\",\"set_attributes\",)"
         R"(\"get_dimension_names\"]}"; done)";
}

TEST_CASE("omnizarr passes every case that is listed") {
  const Conform run({"--timeout", "120"});
  INFO(run.outcome.out);
  CHECK(run.outcome.exit_code == 0);
  const std::size_t listed = split(omnizarr_output({"conform", "--list"}), '\n').size() - 1;
  CHECK(run.count("verdict")["pass"] == listed);
  CHECK(run.results.size() == listed);
  CHECK(run.outcome.out.find("z5py 2.0.9") != std::string::npos);
}

TEST_CASE("a driver that gives one answer to everything passes nothing") {
  for (const char* status : {"ok", "error", "unsupported"}) {
    const Conform run(
        {"--driver", shell_driver(":", status), "--skip", "*/pairwise/*", "--timeout", "120"});
    CHECK(run.outcome.exit_code == 1);
    CHECK(run.results.size() > 1000);
    CHECK(run.count("verdict")["pass"] == 0);
    CHECK(run.count("verdict")["crash"] == 0);
  }
}

TEST_CASE("a driver that dies, babbles or hangs is started again") {
  const std::map<std::string, std::string> verdicts = {{"echo lost >&2; exit 7", "crash"},
                                                       {"echo chatter", "crash"},
                                                       {"id=0", "crash"},
                                                       {"tr -d '\\n' </dev/zero", "crash"},
                                                       {"sleep 600", "timeout"}};
  for (const auto& fault : verdicts) {
    CAPTURE(fault.first);
    const Conform run({"--driver", shell_driver(fault.first), "--run", "v?/read/types/int8",
                       "--timeout", fault.second == "timeout" ? "0.2" : "120"});
    CHECK(run.outcome.exit_code == 1);
    CHECK(run.count("verdict")[fault.second] == 2);
    if (fault.first.ends_with("exit 7")) {
      CHECK(run.count("message")["it exited with status 7: lost"] == 2);
    }
  }
}

TEST_CASE("a driver's text cannot control the terminal") {
  const Conform run(
      {"--driver", shell_driver(R"(printf '\033[2J\377\n')"), "--run", "v3/read/types/int8"});
  CHECK(run.outcome.out.find(R"(\x1b[2J)") != std::string::npos);
  CHECK(run.outcome.out.find('\x1b') == std::string::npos);
  CHECK(run.results.size() == 1);
}

TEST_CASE("a driver that does not start is not run, and passes nothing") {
  const Conform dead({"--driver", "x=true", "--run", "v3/read/types/int8"});
  CHECK(dead.outcome.exit_code == 3);
  CHECK(dead.results.empty());

  const TempDir empty;
  ::setenv("OMNIZARR_PEERS", empty.path().c_str(), 1);
  const Conform all({"--peers", "--run", "v3/read/types/int8"});
  const Conform named({"--peer", "gdal", "--run", "v3/read/types/int8"});
  ::unsetenv("OMNIZARR_PEERS");
  CHECK(all.outcome.exit_code == 0);
  CHECK(all.outcome.out.find("gdal: not run") != std::string::npos);
  CHECK(all.results.size() == 1);
  CHECK(named.outcome.exit_code == 3);
}

TEST_CASE("known failures excuse failures, and report passes") {
  const TempDir folder;
  const std::string file = folder / "known.txt";
  const Strings chosen = {"--run", "v?/read/types/int8", "--known-failures", file};
  const auto with = [&](Strings more) {
    more.insert(more.end(), chosen.begin(), chosen.end());
    return more;
  };
  write_file(file, "# A comment\nv2/read/types/*  It lacks types\nv3/*/int8\n");
  const Conform failing(with({"--driver", shell_driver(":")}));
  CHECK(failing.count("standing")["known-failure"] == 2);
  CHECK(failing.count("reason")["It lacks types"] == 2);
  const Conform passing(with({}));
  CHECK(passing.outcome.exit_code == 1);
  CHECK(passing.count("standing")["unexpected-pass"] == 2);

  write_file(file, "~v?/read/*  It comes and goes\n");
  CHECK(Conform(with({})).outcome.exit_code == 0);
  write_file(file, "\nv2/read/types/*\n");
  CHECK(Conform(with({})).outcome.err.find("known.txt:2") != std::string::npos);

  Strings broken = {"--driver", shell_driver(":"), "--run", "v?/read/types/int8"};
  broken.insert(broken.end(), {"--write-known-failures", file});
  CHECK(Conform(broken).outcome.exit_code == 1);
  CHECK(Conform(with({"--driver", shell_driver(":")})).count("standing")["known-failure"] == 2);
}

TEST_CASE("a failed quirk is tolerated") {
  const Conform run({"--driver", shell_driver(":", "error"), "--run", "*/quirks/*"});
  CHECK(run.count("standing")["tolerated"] == run.results.size());
}

TEST_CASE("the parts of a run hold each case once") {
  const auto lines = [](const std::string& text) {
    std::multiset<std::string> set;
    for (const std::string_view line : split(text, '\n')) set.emplace(line);
    return set;
  };
  const std::string first = omnizarr_output({"conform", "--list", "--part", "1/2"});
  const std::string second = omnizarr_output({"conform", "--list", "--part", "2/2"});
  CHECK((lines(first + second) == lines(omnizarr_output({"conform", "--list"}))));
  CHECK(std::min(first.size(), second.size()) > (first.size() + second.size()) / 3);
}

TEST_CASE("omnizarr agrees with the reference encoder on random arrays") {
  const Conform run({"--random", "60", "--seed", "5", "--timeout", "120"});
  INFO(run.outcome.out);
  CHECK(run.count("verdict")["pass"] == 180);
}

TEST_CASE("wrong usage of conform is refused") {
  for (const Strings& arguments : std::vector<Strings>{{"--part", "3/2"},
                                                       {"--driver", "nameless"},
                                                       {"--peer", "nobody"},
                                                       {"--seed", "1"},
                                                       {"--timeout", "-1"},
                                                       {"--run", "nothing"}}) {
    CAPTURE(arguments[0]);
    CHECK(Conform(arguments).outcome.exit_code == 2);
  }
}

}  // namespace
}  // namespace omnizarr::testing
