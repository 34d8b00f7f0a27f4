"""Small faults, planted in the text of an adopted crate."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from published import Error, Report, actions, errors

TOKEN = re.compile(r'r(#+)".*?"\1|"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])\'|//[^\n]*|=>|[][(){},;]', re.DOTALL)
PARAM = re.compile(r'#\[param\(\s*(?:name = )?"?([^":]+)')
CONVERSION = re.compile(r"\bas_(str|bool|i64|u64|f64|array)\b")


# A start, an end and what to put between them.
Edit = tuple[int, int, str]


@dataclass(frozen=True)
class Mutation:
    kind: str
    # The error must name one of these actions, and one of these keys if there are any.
    actions: list[str]
    keys: list[str]
    file: Path
    edits: list[Edit]
    # Where the crate has no contract to break, `edits` add a broken one, and these add the true one.
    control: list[Edit] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.kind}: {' '.join(self.actions[:1] + self.keys[:1])}"

    def is_named_by(self, error: Error) -> bool:
        _, action, key = error
        return action in self.actions and (not self.keys or key in self.keys)

    def clashes_with(self, other: "Mutation") -> bool:
        overlaps = any(a[0] <= b[1] and b[0] <= a[1] for a in self.edits for b in other.edits)
        return bool(set(self.actions) & set(other.actions)) or (self.file == other.file and overlaps)


def line_start(text: str, line: int) -> int:
    return sum(len(earlier) + 1 for earlier in text.split("\n")[: line - 1])


def end_of(text: str, start: int, stop: str) -> int:
    """Where the first `stop` outside brackets ends. A block that ends its line stops an arm too."""
    depth = 0
    for token in TOKEN.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        ends_block = stop == "," and token[0] == "}" and text[token.end()] == "\n"
        if depth == 0 and (token[0] == stop or ends_block):
            return token.end()
    raise ValueError(f"no `{stop}` after offset {start}")


def of_arms(root: Path, report: Report, rng: random.Random) -> Iterator[Mutation]:
    file = root / actions(report)[0]["file"]
    text = file.read_text()
    arms = []
    for action in actions(report):
        start = line_start(text, action["line"])
        body = end_of(text, start, "=>")
        arms.append((action["name"], start, body, end_of(text, body, ",")))
    for name, start, body, end in arms:
        literal = text.index(f'"{name}"', start) + 1
        other, _, other_body, other_end = rng.choice([arm for arm in arms if arm[0] != name])
        yield Mutation("drop an arm", [name], [], file, [(start, end, "")])
        yield Mutation("add an arm", [f"{name}_too"], [], file, [(end, end, f'\n"{name}_too" =>{text[body:end]}')])
        yield Mutation("rename an arm", [name, f"x_{name}"], [], file, [(literal, literal, "x_")])
        swap = [(body, end, text[other_body:other_end]), (other_body, other_end, text[body:end])]
        yield Mutation("cross-wire two arms", [name, other], [], file, swap)


def of_reads(root: Path, report: Report) -> Iterator[Mutation]:
    faulty = {(action, param) for _, action, param in errors(report)}
    for action in actions(report):
        for param in action["params"]:
            if (action["name"], param["name"]) in faulty:
                continue
            file = root / param["file"]
            subject = [action["name"]], [param["name"], f"x_{param['name']}", "x_key"]
            text = file.read_text()
            start = line_start(text, param["line"])
            at = start + param["column"] - 1
            key = text.find(f'"{param["name"]}"', at, at + 200)
            if re.match(r"(r#)?\w+:", text[at:]):
                yield Mutation("rename a key", *subject, file, [(start, start, '#[serde(rename = "x_key")]\n')])
            elif key >= 0:
                yield Mutation("rename a key", *subject, file, [(key + 1, key + 1, "x_")])
                conversion = CONVERSION.search(text, key, end_of_statement(text, key))
                if conversion:
                    other = "as_str" if conversion[1] == "bool" else "as_bool"
                    yield Mutation("change a type read", *subject, file, [(*conversion.span(), other)])


def end_of_statement(text: str, start: int) -> int:
    return min(start + 120, text.find(";", start))


def of_params(root: Path, report: Report, files: list[str]) -> Iterator[Mutation]:
    unread = {(action, param) for rule, action, param in errors(report) if rule == "unread-param"}
    for file in (root / name for name in files):
        text = file.read_text()
        for found in PARAM.finditer(text):
            action = re.findall(r'action\(\s*name = "([^"]+)"', text[: found.start()])[-1]
            # To drop a parameter that nothing reads is to mend the crate.
            if (action, found[1]) in unread:
                continue
            subject, end = ([action], [found[1]]), end_of(text, found.start(), "]")
            other = "string" if re.search(r"bool\b|\"boolean\"", text[found.start() : end]) else "boolean"
            retyped = f'#[param(name = "{found[1]}", type = "{other}")]'
            yield Mutation("drop a param", *subject, file, [(found.start(), end, "")])
            yield Mutation("change a type described", *subject, file, [(found.start(), end, retyped)])
