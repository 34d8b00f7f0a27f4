// The official TypeScript MCP client against a fresh `tracker`: `tracker.cjs URL` or `tracker.cjs COMMAND`.

const assert = require("node:assert/strict");
const auth = require("@modelcontextprotocol/sdk/client/auth.js");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { ElicitRequestSchema } = require("@modelcontextprotocol/sdk/types.js");

/** @param {string} url */
async function overHttp(url) {
  const refusal = await fetch(url, { method: "POST", body: "{}" });
  assert.equal(refusal.status, 401);
  const { resourceMetadataUrl, scope } = auth.extractWWWAuthenticateParams(refusal);
  assert.ok(resourceMetadataUrl);
  assert.equal(scope, "issues:delete issues:read");
  const metadata = await auth.discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl });
  assert.equal(metadata.resource, url);
  const headers = { Authorization: `Bearer ${process.env.TRACKER_TOKEN}` };
  return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
}

/** @param {string} server */
async function main(server) {
  const client = new Client({ name: "interop", version: "1" }, { capabilities: { elicitation: {} } });
  const answers = [{ action: "decline" }, { action: "accept", content: {} }];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    assert.match(params.message, /delete_issue[^]*\{"id":1\}/);
    return answers.shift() ?? assert.fail("the server asked too often");
  });
  await client.connect(server.startsWith("http") ? await overHttp(server) : new StdioClientTransport({ command: server }));
  /** @param {string} name */
  const fails = async (name) => (await client.callTool({ name, arguments: { id: 1 } })).isError;

  const { resources } = await client.listResources();
  assert.match(JSON.stringify(await client.readResource({ uri: resources[0].uri })), /grinder/);
  assert.deepEqual([await fails("delete_issue"), await fails("get_issue")], [true, false]);
  assert.deepEqual([await fails("delete_issue"), await fails("get_issue")], [false, true]);
  assert.equal(answers.length, 0);
  await client.close();
}

main(process.argv[2]);
