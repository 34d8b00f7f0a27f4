// The official TypeScript MCP client against the `files` example: `client.cjs URL` or `client.cjs COMMAND..`.

const assert = require("node:assert/strict");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

/** @param {string[]} words */
async function main([command, ...args]) {
  const client = new Client({ name: "interop", version: "1" });
  await client.connect(
    command.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(command))
      : new StdioClientTransport({ command, args }),
  );
  const { tools } = await client.listTools();
  assert.deepEqual(tools.map((tool) => tool.name), ["list", "read", "write"]);
  assert.equal(tools[1].annotations?.readOnlyHint, true);

  await client.callTool({ name: "write", arguments: { path: "a.txt", text: "one\ntwo\n" } });
  const read = await client.callTool({ name: "read", arguments: { path: "a.txt", lines: "1" } });
  assert.deepEqual(read.content, [{ type: "text", text: "one\n" }]);
  const listed = await client.callTool({ name: "list" });
  assert.match(JSON.stringify(listed.structuredContent), /a\.txt/);
  assert.equal((await client.callTool({ name: "read", arguments: {} })).isError, true);
  await assert.rejects(client.callTool({ name: "remove" }), /no tool named/);
  await client.close();
}

main(process.argv.slice(2));
