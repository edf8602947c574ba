// Declaring and parsing commands. CLI11 is slow to compile, so only command_line.cpp includes it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "omnizarr/context.hpp"

namespace omnizarr::cli {

inline constexpr int exit_done = 0;
inline constexpr int exit_bad_data = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_io = 3;

/// The declaration of an option or a positional argument, for shell completion.
struct ArgumentInfo {
  std::vector<std::string> names;  ///< Each includes its dashes. A positional argument has none.
  std::string help;
  bool takes_value = false;
  std::vector<std::string> suggestions;  ///< If there are none, the value may be a path.
};

struct CommandInfo {
  std::string name;
  std::string summary;
  std::vector<ArgumentInfo> arguments;
};

/// One command. Each variable that is bound to an argument must live until the command has run.
/// A name without a leading dash is a positional argument, which is required unless it is optional
/// or a list; a name such as "-o,--output" is an option.
class Command {
 public:
  struct State;
  explicit Command(State& state) : state_(state) {}

  Command& flag(const std::string& names, bool& value, const std::string& help);
  Command& argument(const std::string& names, std::string& value, const std::string& help);
  Command& argument(const std::string& names, std::optional<std::string>& value,
                    const std::string& help);
  /// The option may be repeated, and takes one value each time.
  Command& argument(const std::string& names, std::vector<std::string>& values,
                    const std::string& help);
  Command& argument(const std::string& names, std::optional<std::uint64_t>& value,
                    const std::string& help);
  Command& argument(const std::string& names, double& value, const std::string& help);
  /// Sets the values that shell completion offers for the argument that was declared last.
  Command& suggests(std::vector<std::string> values);
  /// Adds examples to the end of the help. Each is given without the program's name.
  Command& examples(const std::vector<std::string>& lines);
  /// Makes every failure except wrong usage exit with 3, for a command whose exit code 1 reports a
  /// finding.
  Command& reserves_exit_1();
  /// `action` returns the exit code. If it throws an Error, the message is printed and the error's
  /// code decides the exit code.
  void runs(std::function<int()> action);
  /// The same for a command that opens or creates arrays or groups. It must do so with the Context
  /// that `action` is given, which is made from the URL options and from context_options().
  void runs(std::function<int(const Context&)> action);
  /// An argument may be bound to a member of these options.
  ContextOptions& context_options();

 private:
  State& state_;
};

class CommandLine {
 public:
  CommandLine(const std::string& summary, const std::string& footer,
              const std::string& program = "omnizarr");
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// With `takes_urls`, the command gets the options for HTTP and S3.
  Command add(const std::string& name, const std::string& summary, bool takes_urls = true);
  bool has_command(const std::string& name) const;
  /// The options that are given instead of a command, such as --version.
  std::vector<ArgumentInfo> options() const;
  std::vector<CommandInfo> commands() const;
  /// Runs the command that `arguments` name, and returns its exit code.
  int run(std::vector<std::string> arguments);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace omnizarr::cli
