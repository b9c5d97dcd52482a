"""The MCP project's own reference server, from npm."""

from npm import install

VERSION = "2026.8.31"
PACKAGE = "@modelcontextprotocol/server-everything"

# It would listen on every interface, and does not say which port it was given.
ON_LOOPBACK = """
const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function (port, then) {
  this.once("listening", () => console.log("port", this.address().port));
  return listen.call(this, Number(port), "127.0.0.1", then);
};
"""


def installed():
    """Node, and the server's script."""
    node, modules = install(PACKAGE, VERSION)
    return node, str(modules / PACKAGE / "dist/index.js")
