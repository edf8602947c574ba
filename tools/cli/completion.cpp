// omnizarr completion. The scripts are made from the declarations of the commands themselves.
#include <fmt/ranges.h>

#include "core/error.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace omnizarr::cli {
namespace {

std::string with_backslashes(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string suggested_words(const ArgumentInfo& argument) {
  return fmt::format("{}", fmt::join(argument.suggestions, " "));
}

std::string option_words(const std::vector<ArgumentInfo>& arguments) {
  std::vector<std::string> words;
  for (const ArgumentInfo& argument : arguments) {
    words.insert(words.end(), argument.names.begin(), argument.names.end());
  }
  return fmt::format("{}", fmt::join(words, " "));
}

// This script needs no bash-completion package. Where it offers nothing, `-o default` offers paths.
constexpr const char* bash_frame = R"script(_omnizarr() {{
  local word=$2 previous=$3 options='' words=''
  # Bash splits --option=value at the sign.
  if [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  if ((COMP_CWORD == 1)); then
    options='{}' words='{}'
  else
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  if [[ $word == -* ]]; then words=$options; fi
  mapfile -t COMPREPLY < <(IFS=' ' compgen -W "$words" -- "$word")
}}
complete -o default -F _omnizarr omnizarr
)script";

std::string bash_script(const CommandLine& line) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandInfo& command : line.commands()) {
    names.push_back(command.name);
    cases += fmt::format("      {})\n        options='{}'\n        case $previous in\n",
                         command.name, option_words(command.arguments));
    std::string positional_words;
    for (const ArgumentInfo& argument : command.arguments) {
      if (argument.names.empty()) {
        positional_words += suggested_words(argument);
      } else if (argument.takes_value) {
        cases += fmt::format("          {}) options='' words='{}' ;;\n",
                             fmt::join(argument.names, " | "), suggested_words(argument));
      }
    }
    cases +=
        fmt::format("          *) words='{}' ;;\n        esac\n        ;;\n", positional_words);
  }
  return fmt::format(bash_frame, option_words(line.options()), fmt::join(names, " "), cases);
}

std::string zsh_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

/// The options as specifications for `_arguments`, each on a continued line.
std::string zsh_options(const std::vector<ArgumentInfo>& arguments, std::string_view indent) {
  std::string text;
  for (const ArgumentInfo& argument : arguments) {
    const std::string action =
        argument.suggestions.empty() ? "_files" : "(" + suggested_words(argument) + ")";
    for (const std::string& name : argument.names) {
      std::string spec = "*" + name;
      if (argument.takes_value) spec += name.starts_with("--") ? '=' : '+';
      spec += "[" + with_backslashes(argument.help, "\\[]:") + "]";
      if (argument.takes_value) spec += ":value:" + action;
      text += fmt::format("{}{} \\\n", indent, zsh_quoted(spec));
    }
  }
  return text;
}

constexpr const char* zsh_frame = R"script(#compdef omnizarr

_omnizarr() {{
  local context state state_descr line
  local -A opt_args
  local -a subcommands=(
{}  )
  _arguments \
{}    '1: :->command' '*:: :->arguments' && return
  if [[ $state == command ]]; then
    _describe command subcommands || _files
    return
  fi
  case $words[1] in
{}    *) _files ;;
  esac
}}

# The file is either found in fpath, or sourced.
if [[ $funcstack[1] == _omnizarr && -n $compstate ]]; then
  _omnizarr "$@"
else
  compdef _omnizarr omnizarr
fi
)script";

std::string zsh_script(const CommandLine& line) {
  std::string summaries;
  std::string cases;
  for (const CommandInfo& command : line.commands()) {
    summaries += "    " + zsh_quoted(command.name + ":" + command.summary) + "\n";
    std::string action = "_files";
    for (const ArgumentInfo& argument : command.arguments) {
      if (argument.names.empty() && !argument.suggestions.empty()) {
        action = "(" + suggested_words(argument) + ")";
      }
    }
    cases += fmt::format("    {})\n      _arguments -S \\\n{}        '*:argument:{}'\n      ;;\n",
                         command.name, zsh_options(command.arguments, "        "), action);
  }
  return fmt::format(zsh_frame, summaries, zsh_options(line.options(), "    "), cases);
}

std::string fish_rule(std::string_view condition, std::string_view offer, std::string_view help) {
  return fmt::format("complete -c omnizarr -n '{}'{} -d '{}'\n", condition, offer,
                     with_backslashes(help, "\\'"));
}

std::string fish_rules(std::string_view condition, const std::vector<ArgumentInfo>& arguments) {
  std::string text;
  for (const ArgumentInfo& argument : arguments) {
    std::string offer;
    for (const std::string& name : argument.names) {
      offer += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    if (!offer.empty() && argument.takes_value) offer += " -r";
    if (!argument.suggestions.empty()) offer += " -f -a '" + suggested_words(argument) + "'";
    if (!offer.empty()) text += fish_rule(condition, offer, argument.help);
  }
  return text;
}

// Fish's own __fish_seen_subcommand_from would take an array named "read" for a command.
constexpr const char* fish_head = R"script(function __omnizarr_command_is
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end
)script";

std::string fish_script(const CommandLine& line) {
  const std::string condition = "__omnizarr_command_is";
  std::string text = fish_head + fish_rules(condition, line.options());
  for (const CommandInfo& command : line.commands()) {
    text += fish_rule(condition, " -f -a " + command.name, command.summary);
    text += fish_rules(condition + " " + command.name, command.arguments);
  }
  return text;
}

int print_completion(const CommandLine& line, const std::string& shell) {
  if (shell == "bash") {
    print(bash_script(line));
  } else if (shell == "zsh") {
    print(zsh_script(line));
  } else if (shell == "fish") {
    print(fish_script(line));
  } else {
    fail(Errc::invalid_argument, "SHELL: found \"{}\", expected bash, zsh or fish", shell);
  }
  return exit_done;
}

}  // namespace

void add_completion(CommandLine& line) {
  const auto shell = std::make_shared<std::string>();
  line.add("completion", "Print the script with which a shell completes these commands",
           /*takes_urls=*/false)
      .argument("SHELL", *shell, "bash, zsh or fish")
      .suggests({"bash", "zsh", "fish"})
      .examples({"completion bash > ~/.local/share/bash-completion/completions/omnizarr"})
      .runs([shell, &line] { return print_completion(line, *shell); });
}

}  // namespace omnizarr::cli
