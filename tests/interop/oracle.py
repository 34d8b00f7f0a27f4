"""Prints what CPython makes of each expression in a file, as `{"value"}` or `{"error_type"}`.

It prints `{"skipped"}` where the language leaves CPython on purpose, or where CPython's result is an accident.
"""

import ast
import json
import math
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

assert sys.version_info[:2] == (3, 11)
warnings.simplefilter("ignore")


class Skipped(BaseException):
    pass


class Set(set[Any]):
    """A set that tells when its order matters."""

    def __iter__(self) -> Iterator[Any]:
        if len(self) > 1:
            raise Skipped("(the order of a set)")
        return super().__iter__()

    def __repr__(self) -> str:
        return repr({*self.__iter__()})

    def __sub__(self, other: object) -> "Set":
        return Set(set.difference(self, other)) if isinstance(other, Set) else NotImplemented


def power(base: object, exponent: object) -> object:
    if isinstance(base, int | float) and isinstance(exponent, float) and -math.inf < float(base) < 0:
        if math.isfinite(exponent) and not exponent.is_integer():
            raise Skipped("(a complex number)")
    return pow(base, exponent)  # type: ignore[call-overload]


def modulo(left: object, right: object) -> object:
    if isinstance(left, str) and "%" in re.sub(r"%([srd%]|(\.\d*)?f)", "", left):
        raise Skipped("(another format)")
    return left % right  # type: ignore[operator]


class Watch(ast.NodeTransformer):
    def visit_Set(self, node: ast.Set) -> ast.AST:
        return ast.Call(
            ast.Name("set", ast.Load()), [ast.List([self.visit(item) for item in node.elts], ast.Load())], []
        )

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        name = {"Pow": "power", "Mod": "modulo"}.get(type(node.op).__name__)
        return ast.Call(ast.Name(name, ast.Load()), [node.left, node.right], []) if name else node


def plain(value: object) -> object:
    """As JSON holds it, with the first fault in the order of writing."""
    if isinstance(value, dict):
        fields: dict[str, object] = {}
        for key, item in value.items():
            (text,) = json.loads(json.dumps({key: 0}, allow_nan=False))
            converted = plain(item)
            if text in fields:
                raise ValueError
            fields[text] = converted
        return fields
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    if (
        isinstance(value, int)
        and not -(2**63) <= value < 2**64
        or isinstance(value, float)
        and not math.isfinite(value)
    ):
        raise ValueError
    return value


def outcome(body: str, arguments: dict[str, Any]) -> dict[str, object]:
    try:
        tree = ast.fix_missing_locations(Watch().visit(ast.parse(body, mode="eval")))
        names = {"set": Set, "power": power, "modulo": modulo, **arguments}
        return {"value": plain(eval(compile(tree, "body", "eval"), names))}
    except SyntaxError:
        return {"error_type": "SyntaxError"}
    except Skipped as why:
        return {"skipped": str(why)}
    except Exception as error:
        return {"error_type": type(error).__name__}


if __name__ == "__main__":
    task = json.loads(Path(sys.argv[1]).read_bytes())
    for body in task["bodies"]:
        print(json.dumps(outcome(body, task["arguments"])))
