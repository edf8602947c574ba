"""What C++ headers declare in the namespace omnizarr, as clang sees it: a line per public name.

A line holds all that a program can depend on: the type, the defaults, a member's position, an
enumerator's value, and the functions that a subclass must supply.
"""

from __future__ import annotations

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Node = dict[str, Any]

CLANG = ["clang++-16", "-std=c++20", "-w", "-x", "c++"]
DUMP = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=omnizarr"]
FUNCTIONS = ("FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl")
FUNCTIONS_AND_CASTS = (*FUNCTIONS, "CXXConversionDecl")
TEMPLATE_PARAMETERS = ("TemplateTypeParmDecl", "NonTypeTemplateParmDecl")
NAMING_NOTHING = ("FriendDecl", "StaticAssertDecl", "FullComment", "FinalAttr")


def declarations(source: str, include_folder: Path) -> list[str]:
    """`source` is C++ that includes the headers."""
    # Preprocessing first makes every offset in the tree one into the same text.
    text = _clang(["-E", f"-I{include_folder}"], source.encode())
    trees = json.loads(b"[" + _clang(DUMP, text).replace(b"\n}\n{", b"\n},{") + b"]")
    lister = _Lister(text)
    return [
        line.replace("omnizarr::", "")
        for tree in trees
        if tree["kind"] == "NamespaceDecl" and tree["name"] == "omnizarr"
        for line in lister.members(tree, "")
    ]


def symbols(source: str, include_folder: Path) -> set[str]:
    """The mangled names of all that the headers declare."""
    tree = _clang([f"-I{include_folder}", *DUMP], source.encode()).decode()
    return set(re.findall(r'"mangledName": "(\w+)"', tree))


def _clang(options: list[str], source: bytes) -> bytes:
    command = [*CLANG, *options, "-"]
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, check=True).stdout


def _inner(node: Node, *kinds: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") in kinds]


class _Lister:
    def __init__(self, text: bytes) -> None:
        self.text = text

    def members(self, parent: Node, scope: str) -> Iterator[str]:
        is_public = parent.get("tagUsed") != "class"
        fields = 0
        for node in parent.get("inner", []):
            if node["kind"] == "AccessSpecDecl":
                is_public = node["access"] != "private"
            elif not is_public or node.get("isImplicit") or node["kind"] in NAMING_NOTHING:
                continue
            elif node["kind"] == "FieldDecl":
                fields += 1
                default = self.after_name(node) if node.get("hasInClassInitializer") else ""
                type_ = node["type"]["qualType"]
                yield f"{scope}{node['name']}: member {fields}, {type_} {default}".strip()
            else:
                yield from self.declaration(node, scope)

    def declaration(self, node: Node, scope: str) -> Iterator[str]:
        kind, name = node["kind"], scope + node.get("name", "")
        if "parentDeclContextId" in node:  # Defined outside its class.
            if kind != "CXXRecordDecl":
                return
            qualified = self.text[node["range"]["begin"]["offset"] : node["loc"]["offset"]]
            name = scope + qualified.decode().split()[-1] + node["name"]
        if kind == "NamespaceDecl":
            if node["name"] != "detail":
                yield from self.members(node, name + "::")
        elif kind == "CXXRecordDecl":
            if node.get("completeDefinition"):
                yield from self.record(node, name, "")
        elif kind == "ClassTemplateDecl":
            yield from self.record(_inner(node, "CXXRecordDecl")[0], name, self.template(node))
        elif kind in FUNCTIONS_AND_CASTS:
            yield from self.function(node, scope, "")
        elif kind == "FunctionTemplateDecl":
            yield from self.function(
                _inner(node, *FUNCTIONS_AND_CASTS)[0], scope, self.template(node)
            )
        elif kind == "EnumDecl":
            value = -1
            for enumerator in _inner(node, "EnumConstantDecl"):
                stated = _inner(enumerator, "ConstantExpr")
                value = int(stated[0]["value"]) if stated else value + 1
                yield f"{name}::{enumerator['name']}: enumerator {value}"
        elif kind == "TypeAliasDecl":
            yield f"{name}: alias of {node['type']['qualType']}"
        elif kind == "VarDecl":
            yield f"{name}: constant {node['type']['qualType']}"
        else:
            raise NotImplementedError(f"{name} is a {kind}, which this listing does not know")

    def record(self, node: Node, name: str, template: str) -> Iterator[str]:
        facts = node["definitionData"]
        words = [template + ("aggregate" if facts.get("isAggregate") else "class")]
        words += [f"a {base['type']['qualType']}" for base in node.get("bases", [])]
        if pure := sorted(m["name"] for m in _inner(node, *FUNCTIONS) if m.get("pure")):
            words.append("a subclass supplies " + " ".join(pure))
        yield f"{name}: {', '.join(words)}"
        yield from self.members(node, name + "::")

    def function(self, node: Node, scope: str, template: str) -> Iterator[str]:
        if node.get("explicitlyDeleted"):
            return
        head = self.text[node["range"]["begin"]["offset"] : node["loc"]["offset"]].decode()
        words = re.findall(r"\b(?:static|virtual|explicit|constexpr)\b", head)
        defaults = [self.after_name(p) for p in _inner(node, "ParmVarDecl") if "init" in p]
        type_ = node["type"]["qualType"]
        if node["kind"] == "CXXDestructorDecl" and "virtual" in words:
            # clang shows its implicit noexcept only if the headers have a subclass.
            type_ = type_.removesuffix(" noexcept")
        line = f"{scope}{node['name']}: {template}{' '.join([*words, type_])}"
        yield line + (f", defaults {' '.join(defaults)}" if defaults else "")

    def template(self, node: Node) -> str:
        parameters = [
            self.spelling(p, p["range"]["begin"]) for p in _inner(node, *TEMPLATE_PARAMETERS)
        ]
        return f"template <{', '.join(parameters)}> "

    def after_name(self, node: Node) -> str:
        """The default of a member or parameter."""
        return self.spelling(node, node["loc"]).removeprefix(node["name"]).lstrip(" =")

    def spelling(self, node: Node, start: Node) -> str:
        # The first half of a closing ">>" has its place one level down.
        end = node["range"]["end"].get("expansionLoc", node["range"]["end"])
        return " ".join(self.text[start["offset"] : end["offset"] + end["tokLen"]].decode().split())
