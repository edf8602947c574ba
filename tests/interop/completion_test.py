"""bash, zsh and fish complete what --help lists, with the scripts of `omnizarr completion`."""

import contextlib
import os
import pty
import re
import shutil
import subprocess

import pytest

# Each makes Tab insert all the matches, and the line then append its words to a file.
RECORD = 'omnizarr() { echo "$*" >>../typed; }\n'
BASH = RECORD + "source ../_omnizarr\nbind 'TAB: insert-completions'\n"
ZSH = (
    RECORD
    + """autoload -U compinit && compinit -u -D
zle -C every complete-word _generic
zstyle ':completion:every:*' completer _all_matches _complete
zstyle ':completion:every:*' insert true
bindkey '^I' every
"""
)
SETUP = {
    "bash": BASH,
    "zsh": "fpath=(${PWD:h} $fpath)\n" + ZSH,
    "zsh-sourced": ZSH + "source ../_omnizarr\n",
}
INTERACTIVE = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}


def type_into(command, keys, folder, environment):
    process, terminal = pty.fork()
    if process == 0:
        os.chdir(folder)
        os.execvpe(command[0], command, environment)
    os.write(terminal, keys.encode())
    with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
        while os.read(terminal, 4096):
            pass
    os.waitpid(process, 0)
    os.close(terminal)


@pytest.fixture(params=["bash", "zsh", "zsh-sourced", "fish"])
def offers(request, omnizarr, tmp_path):
    """Gives, for each unfinished line, the set of words that the shell offers."""
    shell = request.param.split("-")[0]
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "_omnizarr").write_text(omnizarr("completion", shell).stdout)
    folder = tmp_path / "work"
    (folder / "scan.zarr").mkdir(parents=True)
    (folder / "scan.npy").touch()
    environment = {"PATH": f"{omnizarr.path.parent}:{os.environ['PATH']}", "TERM": "xterm"}
    environment["HOME"] = str(tmp_path)

    def complete(*lines):
        if shell == "fish":
            asks = [f"echo (complete -C 'omnizarr {line}' | cut -f1)" for line in lines]
            command = ["fish", "--no-config", "-c", "\n".join(["source ../_omnizarr", *asks])]
            output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
            offered = [row.split() for row in output.splitlines()]
        else:
            (tmp_path / "setup").write_text(SETUP[request.param])
            keys = "".join(f"omnizarr {line}\t\n" for line in lines)
            type_into(INTERACTIVE[shell], f"source ../setup\n{keys}exit\n", folder, environment)
            rows = (tmp_path / "typed").read_text().splitlines()
            offered = [row.split()[line.count(" ") :] for row, line in zip(rows, lines)]
        assert len(offered) == len(lines)
        return [{word.rstrip("=/").split("=")[-1] for word in words} for words in offered]

    return complete


def test_every_command_and_option_of_the_help_is_offered(omnizarr, offers):
    listing = omnizarr("--help").stdout.split("Subcommands:")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert {"read", "conform"} < set(commands)

    first, general, *offered = offers("", "--", *(f"{command} --" for command in commands))
    assert first == set(commands)
    assert general == {"--help", "--version"}
    for command, words in zip(commands, offered):
        heads = re.findall(r"^  (-\S+)", omnizarr(command, "--help").stdout, re.MULTILINE)
        assert words == set(re.findall(r"--[\w-]+", " ".join(heads))), command


def test_values_and_paths_are_offered(offers):
    paths = {"scan.zarr", "scan.npy"}
    expected = {
        "conv": {"convert"},
        "read sc": paths,
        "read scan.zarr -o sc": paths,
        "read scan.zarr --str": {"--strict"},
        "info read --js": {"--json"},
        "write --format ": {"2", "3"},
        "write --format=": {"2", "3"},
        "write --metadata=scan.n": {"scan.npy"},
        "write --overwrite sc": paths,
        "advise --pattern=sl": {"sliding-window"},
        "completion ": {"bash", "zsh", "fish"},
    }
    assert dict(zip(expected, offers(*expected))) == expected


def test_another_shell_is_wrong_usage(omnizarr):
    assert "expected bash, zsh or fish" in omnizarr("completion", "csh", expect=2).stderr
