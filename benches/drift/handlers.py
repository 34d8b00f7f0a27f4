"""The annotated handlers of an adopted crate, read from its text alone."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mutations import PARAM, TOKEN, Edit, end_of

ACTION = re.compile(r'#\[crewmaster::action\(\s*name = "([^"]+)"')
ATTRIBUTE = re.compile(r"\s*#\[")
SIGNATURE = re.compile(r"\s*(?:pub\S* )?(?:async )?fn \w+\(([^{]*)\{")
SCHEMA = re.compile(r'schema = r(#+)"(.*?)"\1', re.DOTALL)

Schema = dict[str, Any]


@dataclass(frozen=True)
class Piece:
    """Some text, and where it starts in its file."""

    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def part(self, start: int, end: int) -> "Piece":
        return Piece(self.start + start, self.text[start:end])

    def replaced(self, text: str) -> Edit:
        return self.start, self.end, text

    def followed_by(self, text: str) -> Edit:
        return self.end, self.end, text


@dataclass(frozen=True)
class Binding:
    """A statement such as `let limit = args.get("limit")..;`, which is the handler's only mention of its key."""

    key: str
    variable: Piece
    # The `args.get("limit")`.
    lookup: Piece
    statement: Piece


@dataclass(frozen=True)
class Handler:
    action: str
    file: Path
    attributes: list[Piece]
    # Both are empty if the attributes are on an arm, or are not the only action's on their function.
    signature: str
    body: Piece

    def params(self) -> dict[str, Piece]:
        return {found[1]: piece for piece in self.attributes if (found := PARAM.match(piece.text))}

    def schemas(self) -> Iterator[tuple[str, Piece, Schema]]:
        """Each JSON Schema that is written out, with its parameter, or with "" if it is of all the arguments."""
        for attribute in self.attributes:
            param, found = PARAM.match(attribute.text), SCHEMA.search(attribute.text)
            if found:
                yield param[1] if param else "", attribute.part(*found.span(2)), json.loads(found[2])

    def bindings(self) -> Iterator[Binding]:
        pattern = r'let (\w+)(?::[^=;]+)? =\s+(?:match )?((?:args|params)\s*\.get\("(\w+)"\))'
        for found in re.finditer(pattern, self.body.text):
            if self.body.text.count(f'get("{found[3]}")') == 1:
                statement = self.body.part(found.start(), end_of(self.body.text, found.start(), ";"))
                yield Binding(found[3], self.body.part(*found.span(1)), self.body.part(*found.span(2)), statement)

    def literals(self) -> Iterator[Piece]:
        """Each `json!({..})` that is not inside another."""
        end = 0
        for found in re.finditer(r"json!\(\s*\{", self.body.text):
            if found.start() >= end:
                end = end_of(self.body.text, found.start(), ")")
                yield self.body.part(found.start(), end)


def keys_of(literal: Piece) -> dict[str, Piece]:
    """The keys of a `json!({..})`, but not those of the objects in it."""
    keys, depth = {}, 0
    for token in TOKEN.finditer(literal.text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 2 and token[0].startswith('"') and literal.text[token.end()] == ":":
            keys[token[0].strip('"')] = literal.part(*token.span())
    return keys


def places(schema: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    """A schema and those inside it, each with its path as a finding writes it."""
    yield path, schema
    for key, inner in schema.get("properties", {}).items():
        yield from places(inner, f"{path}.{key}" if path else key)
    if "items" in schema:
        yield from places(schema["items"], f"{path}[]")


def of_file(file: Path) -> Iterator[Handler]:
    whole, previous_end = Piece(0, file.read_text()), None
    for action in ACTION.finditer(whole.text):
        end = end_of(whole.text, action.start(), "]")
        attributes = [whole.part(action.start(), end)]
        while (found := ATTRIBUTE.match(whole.text, end)) and not ACTION.match(whole.text, found.end() - 2):
            end = end_of(whole.text, found.end() - 2, "]")
            attributes.append(whole.part(found.end() - 2, end))
        is_shared = previous_end is not None and whole.text[previous_end : action.start()].isspace()
        signature, previous_end = SIGNATURE.match(whole.text, end), end
        if signature and not is_shared:
            body = whole.part(signature.end() - 1, end_of(whole.text, signature.end() - 1, "}"))
            yield Handler(action[1], file, attributes, signature[1].strip(), body)
        else:
            yield Handler(action[1], file, attributes, "", Piece(end, ""))
