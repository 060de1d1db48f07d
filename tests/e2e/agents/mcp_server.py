"""An MCP server on stdio with two tools, which do nothing."""

import json
import sys

TOOLS = [
    {"name": "add", "description": "Add a note.", "inputSchema": {"type": "object"}},
    {"name": "list_notes", "description": "List the notes.", "inputSchema": {"type": "object"}},
]

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        results = {
            "initialize": {
                "protocolVersion": request.get("params", {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "notes", "version": "1"},
            },
            "tools/list": {"tools": TOOLS},
            "tools/call": {"content": [{"type": "text", "text": "added"}]},
        }
        result = results.get(request["method"], {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
