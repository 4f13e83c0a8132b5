"""A loopback server, on which the model's name picks how a reply is cut. Give it a PORT."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HALF = "First take the units column, which gives 7. So the answer is 7 for that column, and next"
WAYS = {  # the message, and the finish_reason
    "says_stop": ({"content": HALF}, "stop"),  # though it used every token it was allowed
    "says_nothing": ({"content": HALF}, None),
    "model_length": ({"content": HALF}, "model_length"),
    "window": ({"content": HALF}, "model_context_window_exceeded"),
    "only_reasoning": ({"content": None, "reasoning_content": HALF}, "length"),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message, ending = WAYS[request["model"]]
        used = (
            24
            if ending in ("model_length", "model_context_window_exceeded")
            else request["max_tokens"]
        )
        body = json.dumps(
            {
                "choices": [
                    {
                        "index": 0,
                        "message": {"role": "assistant", **message},
                        "finish_reason": ending,
                    }
                ],
                "usage": {
                    "prompt_tokens": 90,
                    "completion_tokens": used,
                    "total_tokens": 90 + used,
                },
            }
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
