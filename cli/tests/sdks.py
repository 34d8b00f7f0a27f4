"""usage: sdks.py CREWMASTER CATALOG...

Exports each catalog to every format, and holds the output to the request types of the providers' own SDKs.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import botocore.session
from anthropic.types import ToolUnionParam
from botocore.validate import validate_parameters
from google.genai.types import Tool as GeminiTool
from mcp.types import Tool as McpTool
from openai.types.chat import ChatCompletionFunctionToolParam
from openai.types.responses import ToolParam
from pydantic import TypeAdapter

CONVERSE = botocore.session.get_session().get_service_model("bedrock-runtime").operation_model("Converse").input_shape


def typed(tool_type: Any) -> Callable[[list[Any]], object]:  # noqa: ANN401
    adapter: TypeAdapter[Any] = TypeAdapter(tool_type)
    return lambda tools: [adapter.validate_python(tool, strict=True, extra="forbid") for tool in tools]


CHECKS: dict[str, Callable[[list[Any]], object]] = {
    "anthropic": typed(ToolUnionParam),
    "openai": typed(ChatCompletionFunctionToolParam),
    "openai-responses": typed(ToolParam),
    "gemini": lambda tools: [GeminiTool.model_validate(tool) for tool in tools],
    "bedrock": lambda tools: validate_parameters({"modelId": "m", "toolConfig": {"tools": tools}}, CONVERSE),
    "mcp": lambda tools: [McpTool.model_validate(tool) for tool in tools],
}
MODES = {
    "anthropic": ["--strict", "--defer"],
    "openai": ["--strict"],
    "openai-responses": ["--strict", "--defer"],
    "bedrock": ["--strict"],
}


def export(command: str, tools: list[Any], options: list[str]) -> tuple[list[Any], list[str]]:
    """The exported tools and the refusals. Refused tools are left out, and a list that is too long is halved."""
    run = subprocess.run(
        [command, "export", "-", *options], input=json.dumps(tools), capture_output=True, text=True, check=False
    )
    if run.returncode == 0:
        return json.loads(run.stdout), []
    refusals = [line.removeprefix("error: ") for line in run.stderr.splitlines() if line.startswith("error: ")]
    assert run.returncode == 1 and all(line.startswith("`") for line in refusals), run.stderr
    own = [line for line in refusals if " in a request" not in line or len(tools) == 1]
    refused = {line.split("`")[1] for line in own}
    rest = [tool for tool in tools if tool["name"] not in refused]
    halves = [rest] if own else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
    parts = [export(command, half, options) for half in halves if half]
    return [tool for part in parts for tool in part[0]], own + [line for part in parts for line in part[1]]


def main(command: str, catalogs: list[str]) -> None:
    for catalog in catalogs:
        with open(catalog, encoding="utf-8") as file:
            tools = json.load(file)
        if isinstance(tools, dict):
            tools = [action for manifest in tools["manifests"] for action in manifest["actions"]]
        for name, check in CHECKS.items():
            for mode in [[], *([flag] for flag in MODES.get(name, []))]:
                exported, refusals = export(command, tools, ["--to", name, *mode])
                assert exported
                check(exported)
                refused = len({line.split("`")[1] for line in refusals})
                print(catalog, name, *mode, f"refused {refused} of {len(tools)}", *refusals[:1])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
