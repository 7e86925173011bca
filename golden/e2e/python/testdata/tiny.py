"""An MCP server with no dependencies, whose one tool names the installed packages and its arguments."""

import json
import sys


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        reply = {"jsonrpc": "2.0", "id": request["id"]}
        if request["method"] == "initialize":
            info = {"name": "tiny", "version": "1"}
            reply["result"] = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        elif request["method"] == "tools/list":
            reply["result"] = {"tools": [{"name": "versions", "inputSchema": {"type": "object"}}]}
        elif request["method"] == "tools/call":
            from importlib.metadata import distributions

            found = sorted({f"{d.metadata['Name']}={d.version}" for d in distributions()})
            reply["result"] = {"content": [{"type": "text", "text": f"<{' '.join(found + sys.argv[1:])}>"}]}
        else:
            reply["error"] = {"code": -32601, "message": "no such method"}
        print(json.dumps(reply), flush=True)
