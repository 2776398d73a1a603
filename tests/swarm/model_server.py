"""Runs the command in its arguments beside a scripted model, which speaks OpenAI's protocol."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

# What the model must have been shown last, and the command that it then gives.
SCRIPT = [
    ("the sum is wrong", "cat src/a"),
    ("the sum is wrong", "echo ok >src/a && echo written"),
    ("written", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"),
]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        turn = sum(message["role"] == "assistant" for message in messages)
        cue, command = SCRIPT[turn]
        if cue not in json.dumps(messages[-1]):
            return self.send_error(401, "off the script")  # a status that is not retried
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        calls = [{"id": f"call{turn}", "type": "function", "function": function}]
        message = {"role": "assistant", "content": "Next.", "tool_calls": calls}
        reply = {
            "id": f"reply{turn}",
            "object": "chat.completion",
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    server = HTTPServer(("127.0.0.1", 8123), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[1:]).returncode)
