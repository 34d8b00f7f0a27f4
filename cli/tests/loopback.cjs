// Preloaded into Node programs that would listen on every interface, to keep them on loopback.
// It wraps the step behind `listen`, since `listen` with a host binds too late for some of them.
const assert = require("node:assert");

/** @type {any} */
const server = require("node:net").Server.prototype;
const bind = server._listen2;
assert(bind, "this version of Node cannot be kept on loopback");

/** @param {any[]} given */
server._listen2 = function (...given) {
  const [address, port, , ...rest] = given;
  return bind.apply(this, address === null ? ["127.0.0.1", port, 4, ...rest] : given);
};
