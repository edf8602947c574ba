"""The examples in README.md and docs/.

A block of `sh`, `console` or `cpp` is an example, and an indented block counts as `sh`. A block of
`c` is a whole program. Comments directly above a block, which do not show when it is rendered, say
how to treat it:

    <!-- not run: the reason -->
    <!-- given: code that it needs before it, on any number of lines -->
"""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(
    r"""(?P<comments>(?:^[ ]*<!--(?:(?!-->).)*-->\n+)*)
        (?:^[ ]*```(?P<language>\w*)\n(?P<fenced>.*?)^[ ]*```$
          |(?<=\n\n)(?P<indented>(?:[ ]{4}[^\n]*\n+)+))""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    given: str
    runs: bool

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    blocks = []
    for found in BLOCK.finditer(text):
        part = "indented" if found["indented"] else "fenced"
        given = re.search(r"<!-- given:(.*?)-->", found["comments"], re.DOTALL)
        blocks.append(
            Block(
                page=page,
                line=text.count("\n", 0, found.start(part)) + 1,
                language="sh" if found["indented"] else found["language"],
                text=textwrap.dedent(found[part]),
                given=given[1].strip() if given else "",
                runs="<!-- not run: " not in found["comments"],
            )
        )
    return blocks


def program_of(blocks: list[Block]) -> str:
    """One C++ program, which runs the examples of the page that its argument names.

    An example sees the variables of those before it on its page, and may declare them again.
    """
    includes = ["<cstdio>", "<iostream>", "<span>", "<vector>", "<omnizarr/omnizarr.hpp>"]
    include = re.compile(r"^#include (\S+).*$", re.MULTILINE)
    pages: dict[str, list[str]] = {}
    for block in blocks:
        code = f'{block.given}\n#line {block.line} "{block.page}"\n{block.text}'
        includes += include.findall(code)
        code = include.sub("", code)
        pages.setdefault(block.page.name, []).append(code if block.runs else f"[&] {{\n{code}}};")
    lines = [f"#include {name}" for name in dict.fromkeys(includes)]
    lines += ["namespace oz = omnizarr;", "int main(int, char** argv) {"]
    for name, examples in pages.items():
        lines.append(f'if (std::string_view(argv[1]) == "{name}")')
        lines += [f"{{\n{code}" for code in examples]
        lines.append("return 0;" + "}" * len(examples))
    return "\n".join([*lines, "return 1;", "}", ""])
