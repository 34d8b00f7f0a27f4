"""Faults in the rest of the contract. Their sites are chosen by the text and the seed, never by a report."""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import handlers
from handlers import Handler, Piece, Schema, keys_of, places
from mutations import Edit, Mutation

DEFAULT = re.compile(r'\bdefault = (true|false|-?[\d.]+|"[^"\\]*")\s*[,)]')
VALUES = re.compile(r"\bvalues = (\[.*?),?\s*\]", re.DOTALL)
MAXIMUM = re.compile(r"\bmax = ([\d.]+)")
LIST = re.compile(r"Vec<(String|i64|f64)>")
FALLBACK = re.compile(r'\.unwrap_or\((true|false|[\d.]+|"[^"]*")\)( as \w+)?;$')
CONVERSION = re.compile(r"\.and_then\(\|v\| v\.as_\w+\(\)\);$")
ADDED_MAXIMUM = 1_000_000


def of_handlers(root: Path, files: list[str], rng: random.Random) -> Iterator[Mutation]:
    for handler in (handler for name in sorted(files) for handler in handlers.of_file(root / name)):
        yield from nested_renames(handler)
        yield from added_nested_renames(handler)
        yield from item_types(handler)
        yield from defaults(handler)
        yield from bounds(handler, rng)
        yield from ignored_values(handler)
        yield from ignored_fields(handler)
        yield from result_fields(handler, rng)


def fault(kind: str, handler: Handler, keys: list[str], *edits: Edit) -> Mutation:
    return Mutation(kind, [handler.action], keys, handler.file, list(edits))


def rewritten(piece: Piece, schema: Schema, place: Schema, **changes: object) -> Edit:
    """Writes the schema with other values for some keywords of a place in it."""
    original = dict(place)
    place.update(changes)
    text = json.dumps(schema)
    place.update(original)
    return piece.replaced(text)


def nested_renames(handler: Handler) -> Iterator[Mutation]:
    """Renames a field in the description of an object that the crate has."""
    for param, piece, schema in handler.schemas():
        for path, place in places(schema, param):
            for key in place.get("properties", {}) if path else ():
                renamed = {f"x_{own}" if own == key else own: inner for own, inner in place["properties"].items()}
                edit = rewritten(piece, schema, place, properties=renamed)
                yield fault("rename a nested key", handler, [f"{path}.{key}", f"{path}.x_{key}"], edit)


def added_nested_renames(handler: Handler) -> Iterator[Mutation]:
    """Moves a parameter into a new object, in the description and in the code, which reads it under another name."""
    params = handler.params()
    for binding in (binding for binding in handler.bindings() if binding.key in params):
        key, schema = binding.key, json.dumps({"type": "object", "properties": {binding.key: {}}})
        described = params[key].replaced(f'#[param(name = "x_group", schema = r#"{schema}"#)]')
        true, false = (
            binding.lookup.replaced(binding.lookup.text.replace(key, "x_group") + f'.and_then(|v| v.get("{read}"))')
            for read in (key, f"x_{key}")
        )
        keys = [f"x_group.{key}", f"x_group.x_{key}"]
        kind = "rename a key in an added object"
        yield Mutation(kind, [handler.action], keys, handler.file, [described, false], [described, true])


def item_types(handler: Handler) -> Iterator[Mutation]:
    kind = "change the type of items"
    for key, attribute in handler.params().items():
        # A list of values or a default would have to change with the type.
        if (found := LIST.search(attribute.text)) and not re.search(r"\b(values|default) =", attribute.text):
            other = "i64" if found[1] == "String" else "String"
            yield fault(kind, handler, [f"{key}[]"], attribute.part(*found.span(1)).replaced(other))
    for param, piece, schema in handler.schemas():
        for path, place in places(schema, param):
            if path.endswith("[]") and place.get("type") in ("string", "integer", "number") and "enum" not in place:
                other = "integer" if place["type"] == "string" else "string"
                yield fault(kind, handler, [path], rewritten(piece, schema, place, type=other))


def other_default(default: object, values: list[Any], most: float | None) -> object:
    """Another default that the rest of the description allows."""
    if isinstance(default, bool):
        return not default
    if isinstance(default, int | float):
        if most is None or default + 1 <= most:
            return default + 1
        return default / 2 if isinstance(default, float) else default - 1
    return next((value for value in values if value != default), f"x_{default}")


def defaults(handler: Handler) -> Iterator[Mutation]:
    kind = "change a default"
    for key, attribute in handler.params().items():
        if found := DEFAULT.search(attribute.text):
            values, most = VALUES.search(attribute.text), MAXIMUM.search(attribute.text)
            listed = json.loads(f"{values[1]}]") if values else []
            other = other_default(json.loads(found[1]), listed, float(most[1]) if most else None)
            yield fault(kind, handler, [key], attribute.part(*found.span(1)).replaced(json.dumps(other)))
    for param, piece, schema in handler.schemas():
        for path, place in places(schema, param):
            if isinstance(place.get("default"), int | float | str):
                other = other_default(place["default"], place.get("enum", []), place.get("maximum"))
                yield fault(kind, handler, [path], rewritten(piece, schema, place, default=other))


def maximums(handler: Handler) -> Iterator[tuple[str, int, list[Edit]]]:
    """Each whole-number parameter and its maximum, with the edit that gives it one if it has none."""
    for key, attribute in handler.params().items():
        if re.match(r"#\[param\(\s*\w+: (Option<)?i64\b", attribute.text):
            found = MAXIMUM.search(attribute.text)
            added = attribute.replaced(re.sub(r",?\s*\)\]$", f", max = {ADDED_MAXIMUM})]", attribute.text))
            yield (key, int(found[1]), []) if found else (key, ADDED_MAXIMUM, [added])
    for param, _, schema in handler.schemas():
        for path, place in places(schema, param):
            if place.get("type") == "integer" and "maximum" in place:
                yield path, place["maximum"], []


def bounds(handler: Handler, rng: random.Random) -> Iterator[Mutation]:
    """Makes the code refuse the advertised maximum, in the way that the handler refuses other calls."""
    is_a_value = handler.signature.endswith("-> Value")
    refusal = 'return json!({"error": "too large"})' if is_a_value else 'anyhow::bail!("too large")'
    advertised = {key: (most, control) for key, most, control in maximums(handler)}
    for binding in (binding for binding in handler.bindings() if binding.key in advertised):
        name, (most, control) = binding.variable.text, advertised[binding.key]
        # A number that has been held to a lower limit would never be refused.
        if control and re.search(r"\.(min|clamp)\(", binding.statement.text):
            continue
        is_optional = not re.search(r"unwrap_or|\bmatch\b|\?", binding.statement.text)
        number = "n" if is_optional else name
        test = rng.choice([f"{number} >= {most}", f"{number} > {most - 1}", f"!(0..{most}).contains(&{number})"])
        test = f"{name}.is_some_and(|n| {test})" if is_optional else test
        edit = binding.statement.followed_by(f"\nif {test} {{ {refusal}; }}")
        kind = "refuse an added maximum" if control else "refuse an advertised maximum"
        yield Mutation(kind, [handler.action], [binding.key], handler.file, [*control, edit], control)


def ignored_values(handler: Handler) -> Iterator[Mutation]:
    """Keeps the read of an optional parameter, and goes on as if none had been sent."""
    params = handler.params()
    for binding in (binding for binding in handler.bindings() if binding.key in params):
        name, statement = binding.variable.text, binding.statement
        fallback = FALLBACK.search(statement.text)
        if "match" not in statement.text and (fallback or CONVERSION.search(statement.text)):
            constant = fallback[1] + (fallback[2] or "") if fallback else "None"
            edits = binding.variable.replaced(f"_{name}"), statement.followed_by(f"\nlet {name} = {constant};")
            yield fault("ignore a parameter", handler, [binding.key], *edits)


def ignored_fields(handler: Handler) -> Iterator[Mutation]:
    """Puts a constant for each use of one field of a serde struct, if the struct is only used by its fields."""
    body, params = handler.body, handler.params()
    found = re.search(r"let (\w+): \w+ = (?:match )?serde_json::from_value\((?:params|args)", body.text)
    if not found:
        return
    rest = body.part(found.end(), len(body.text))
    if re.search(rf"[(&,]\s*{found[1]}\s*[,)]", rest.text):
        return
    for key in params:
        uses = [rest.part(*use.span()) for use in re.finditer(rf"\b{found[1]}\s*\.{key}\b", rest.text)]
        if uses:
            yield fault("ignore a parameter", handler, [key], *(use.replaced("Default::default()") for use in uses))


def result_fields(handler: Handler, rng: random.Random) -> Iterator[Mutation]:
    """Describes the keys of the handler's only literal reply that is no error, and then renames one in the code."""
    replies = [literal for literal in handler.literals() if "error" not in keys_of(literal)]
    if len(replies) != 1 or not (keys := keys_of(replies[0])):
        return
    before = handler.body.text[: replies[0].start - handler.body.start]
    if not re.search(r"(Ok\(|=> |[;}]\s+|to_string_pretty\(&)(serde_json::)?$", before):
        return
    key = rng.choice(list(keys))
    described = handler.attributes[-1].followed_by("".join(f'\n#[returns("{own}": serde_json::Value)]' for own in keys))
    edits = [described, keys[key].replaced(f'"x_{key}"')]
    yield Mutation("rename a field of an added result", [handler.action], [key], handler.file, edits, [described])
