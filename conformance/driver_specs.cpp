#include "conformance/driver_specs.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "conformance/files.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"

namespace omnizarr::conformance {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Where tools/install_peers.sh puts them.
std::string peers_folder() {
  if (std::string folder = variable("OMNIZARR_PEERS"); !folder.empty()) return folder;
  const std::string cache = variable("XDG_CACHE_HOME");
  return (cache.empty() ? variable("HOME") + "/.cache" : cache) + "/omnizarr/peers";
}

std::string replaced(std::string text, std::string_view from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool consists_of(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

DriverSpec peer_driver(const JsonCursor& entry, const std::string& data_folder) {
  DriverSpec peer{.name = entry["name"].string(), .origin = DriverSpec::Origin::peer};
  peer.option = "--peer " + peer.name;
  const std::string environment = peers_folder() + "/" + entry["env"].string();
  for (const JsonCursor& word : entry["argv"].items()) {
    peer.argv.push_back(replaced(replaced(word.string(), "{env}", environment), "{drivers}",
                                 data_folder + "/conformance/drivers"));
  }
  if (!load_file(environment + "/.omnizarr-pins")) {
    peer.missing =
        fmt::format("not installed; run {} {}",
                    shell_quoted(data_folder + "/tools/install_peers.sh"), entry["env"].string());
  }
  const JsonCursor shared = entry["known_failures"];
  const std::string known = fmt::format("{}/conformance/known-failures/{}.txt", data_folder,
                                        shared.exists() ? shared.string() : peer.name);
  peer.known.add(load_file(known).value_or(""), known);
  return peer;
}

}  // namespace

std::vector<DriverSpec> shipped_drivers(const std::string& executable,
                                        const std::string& data_folder) {
  std::vector<DriverSpec> drivers{{.name = "omnizarr",
                                   .origin = DriverSpec::Origin::own,
                                   .argv = {executable, "driver"},
                                   .option = "--peer omnizarr"}};
  const std::string list = data_folder + "/conformance/drivers/peers.json";
  for (const JsonCursor& entry : JsonCursor::parse(load_file(list).value_or("[]"), list).items()) {
    drivers.push_back(peer_driver(entry, data_folder));
  }
  return drivers;
}

DriverSpec user_driver(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::string name = text.substr(0, equals);
  if (equals == std::string::npos || name.empty() || equals + 1 == text.size()) {
    fail(Errc::invalid_argument, "--driver: found \"{}\", expected NAME=COMMAND", text);
  }
  return {.name = name,
          .argv = {"/bin/sh", "-c", text.substr(equals + 1)},
          .option = "--driver " + shell_quoted(text)};
}

std::string shell_quoted(const std::string& word) {
  return consists_of(word, "+,-./:=@_") ? word : "'" + replaced(word, "'", R"('\'')") + "'";
}

}  // namespace omnizarr::conformance
