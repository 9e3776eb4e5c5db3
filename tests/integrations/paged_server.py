"""An older MCP server, written on the wire, that lists the tools in its argument one to a page."""

import json
import sys

tools = json.loads(sys.argv[1])
endless = "endless" in sys.argv

for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params") or {}
    if request["method"] == "initialize":
        info = {"name": "paged", "version": "1"}
        result = {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }
    elif request["method"] == "tools/list":
        # A cursor means nothing to a client. The second page's is empty, the third's is ".".
        page = 0 if endless or "cursor" not in params else len(params["cursor"]) + 1
        result = {"tools": [tools[page]]}
        if endless or page + 1 < len(tools):
            result["nextCursor"] = "." * page
    elif request["method"] == "tools/call":
        result = {"content": [], "structuredContent": {params["name"]: params["arguments"]}}
    else:
        result = None
    if "id" in request:
        body = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
