import csv
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reanalogy.cli.main import main
from reanalogy.errors import UserError
from reanalogy.suites.asking import Asker
from reanalogy.suites.solver_learner import sandbox
from reanalogy.suites.suite import Item


class Mock(ThreadingHTTPServer):
    """OpenAI's chat protocol on loopback. `script` holds what the next requests get instead.

    `respond` may turn a request into a status and a body of its own. A launch's probes get what
    `probe` gives, and are counted apart.
    """

    daemon_threads = True

    def __init__(self):
        from reanalogy.llms.openai import PROBES  # its client is slow to import

        super().__init__(("127.0.0.1", 0), Handler)
        self.probes = PROBES
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.reply = lambda prompt: "<answer>x</answer>"
        self.respond = lambda request: None
        self.probe = lambda request: "A snail with antlers."
        self.reported, self.listing = {}, None  # more fields of a reply; the list of models
        self.asked, self.probed, self.headers, self.finished = [], [], [], Counter()
        self.lock = threading.Lock()
        self.hanging, self.released = threading.Event(), threading.Event()
        self.busy = self.most_busy = 0

    def settings(self):
        return ["llm=openai", "llm.model=mock", f"llm.base_url={self.url}"]

    def client(self, **changes):
        from reanalogy.llms.openai import OpenAILLM

        settings = {"base_url": self.url, "api_key_env": None, "temperature": 0.0, "seed": 0}
        settings |= {"max_tokens": 4096, "extra_body": {}, "concurrency": 1, "retries": 0}
        return OpenAILLM("mock", **settings | {"timeout": 60} | changes)

    def handle_error(self, request, client_address):
        """Clients that time out or are killed hang up."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(str(self.headers))
        listing = self.server.listing
        self.send(200 if listing else 404, json.dumps({"data": listing}).encode())

    def do_POST(self):
        mock = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = request["messages"][-1]["content"]
        mock.headers.append(str(self.headers))
        if prompt in mock.probes:
            mock.probed.append(request)
            answer = mock.probe(request)
            if isinstance(answer, int):
                return self.send(answer, b"no probes")
            return self.reply(answer, "stop")
        with mock.lock:
            mock.asked.append(request)
            act = mock.script.pop(0) if mock.script else "stop"
            mock.busy += 1
            mock.most_busy = max(mock.most_busy, mock.busy)
        if act == "hang":
            mock.hanging.set()
            mock.released.wait(120)
            return None
        text = "" if act == "blank" else mock.reply(prompt)
        with mock.lock:
            mock.busy -= 1
        if response := mock.respond(request):
            status, body = response
            return self.send(status, (body if isinstance(body, str) else json.dumps(body)).encode())
        if act == "trickle":
            return self.trickle()
        if act == "no body":
            return self.send(200, b"")
        if act == "no choices":
            return self.send(200, b'{"choices": []}')
        if isinstance(act, int):
            error = {"error": {"message": f"refused {self.headers['Authorization']}"}}
            return self.send(act, json.dumps(error).encode())
        if act == "parts":
            text = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]
        with mock.lock:
            mock.finished[prompt] += act != "abort"
        return self.reply(text, act, request.get("max_tokens") if act == "length" else 3)

    def reply(self, text, ending, tokens=3):
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": ending}
        usage = {"prompt_tokens": 7, "completion_tokens": tokens, "total_tokens": 7 + tokens}
        body = {"choices": [choice | {"index": 0}], "usage": usage, **self.server.reported}
        self.send(200, json.dumps(body).encode())

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(body)

    def trickle(self):
        """A byte now and then, as from a proxy that keeps a connection alive, and then a reply."""
        self.send_response(200)
        self.end_headers()
        for _ in range(1000):
            self.wfile.write(b" ")
            self.server.released.wait(0.02)
        self.wfile.write(b'{"choices": [{"message": {"content": "too late"}}]}')

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mock(monkeypatch, tmp_path):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "SSL_CERT_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # it has no TLS, and certificates load slowly
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def ask(mock, tmp_path):
    """Launches the mock's client with a cache, but no suite. Returns the outcomes of n prompts."""

    def ask(n=4, **changes):
        asker = Asker(mock.client(**changes), tmp_path / "cache/replies")
        asker.identify()
        return asker.replies([Item("task", "setting", str(i), f"{i}?", None, "") for i in range(n)])

    return ask


@pytest.fixture(scope="session")
def bubblewrap():
    try:
        sandbox.check()
    except UserError as error:
        pytest.skip(str(error))


class Bench:
    """Runs suites in this process, with a cache of its own."""

    def __init__(self, root, rules):
        self.root, self.folder = root, root / "run"
        self.core = ["suite=reanalogy", "data=file", f"data.path={rules}", "n_facts=3", "limit=6"]

    def arguments(self, *overrides):
        suite = [] if any(word.startswith("suite=") for word in overrides) else self.core
        logger = [] if any(word.startswith("logger") for word in overrides) else ["logger=none"]
        return ["evaluate", *suite, *logger, f"run_dir={self.folder}", *overrides]

    def run(self, *overrides):
        main(self.arguments(*overrides))
        return self

    def rows(self):
        with (self.folder / "results.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def value(self, model, task, metric):
        place = {"model": model, "task": task, "metric": metric}
        (row,) = [row for row in self.rows() if place.items() <= row.items()]
        return float(row["value"])

    def samples(self, model):
        lines = map(json.loads, (self.folder / "samples.jsonl").read_text().splitlines())
        return [line for line in lines if line["model"] == model]


@pytest.fixture
def bench(tmp_path, patterns, monkeypatch):
    monkeypatch.setenv("REANALOGY_CACHE", str(tmp_path / "cache"))
    (tmp_path / "rules.txt").write_text("\n".join(patterns))
    return Bench(tmp_path, tmp_path / "rules.txt")
