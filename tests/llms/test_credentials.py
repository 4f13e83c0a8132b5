"""Who gets the `OPENAI_*` variables. Other hosts than the mock are played in this process."""

import socket
import sys

import openai
import pytest

from reanalogy.errors import UserError
from reanalogy.llms.openai import OpenAILLM

SECRETS = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-org",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_WEBHOOK_SECRET": "secret-webhook",
    "OPENAI_CUSTOM_HEADERS": "X-Team: secret-team",
}
REPLY = {"model": "m-2024", "choices": [{"message": {"content": "a"}, "finish_reason": "stop"}]}


@pytest.fixture(autouse=True)
def secrets(mock, monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def network(monkeypatch):
    """Takes every request in place of the network. `status` is that of the responses."""
    client = openai.DefaultAsyncHttpxClient
    httpx = sys.modules[client.__base__.__module__.partition(".")[0]]

    class Network(httpx.MockTransport):
        def __init__(self):
            self.requests, self.status = [], 200

        def handler(self, request):
            self.requests.append(request)
            headers = {"Location": "https://other.invalid/v1"}
            return httpx.Response(self.status, json=REPLY, headers=headers)

        def sent(self):
            return " ".join(value for each in self.requests for value in each.headers.values())

    network = Network()
    monkeypatch.setattr(client, "_transport_for_url", lambda self, url: network)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("It left the process."))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It left the process."))
    return network


def launch(base_url, api_key_env=None, model="m"):
    settings = {"temperature": 0.0, "max_tokens": 9, "extra_body": {}, "seed": 0}
    pace = {"concurrency": 1, "retries": 0, "timeout": 60}
    llm = OpenAILLM(model, base_url=base_url, api_key_env=api_key_env, **settings, **pace)
    llm.fingerprint([])
    llm.complete(["?"], lambda *_: None, lambda: False)
    return llm


@pytest.mark.parametrize(
    "url", [None, "https://API.openai.com:443/v1/", "https://eu.api.openai.com/v1"]
)
def test_openai_gets_its_variables(network, url):
    launch(url)
    assert {"secret-key", "secret-org", "secret-project"} <= set(network.sent().split())


@pytest.mark.parametrize("in_environment", [False, True])
@pytest.mark.parametrize(
    "url",
    [
        "http://api.openai.com/v1",
        "https://api.openai.com:8443/v1",
        "https://api.openai.com.other.invalid/v1",
        "https://api.openai.com@other.invalid/v1",
        "https://other.invalid/api.openai.com",
        "https://other.invalid#.api.openai.com",
    ],
)
def test_a_look_alike_gets_none(network, monkeypatch, url, in_environment):
    if in_environment:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
    launch(None if in_environment else url)
    assert network.requests
    assert "secret" not in network.sent()


def test_a_server_gets_no_secret_by_default_and_only_the_named_one_on_request(
    bench, mock, monkeypatch
):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: secret-a\nX-Team: secret-b")
    bench.run(*mock.settings(), "limit=1", "methods=direct")
    assert "secret" not in "".join(mock.headers)
    mock.headers.clear()
    launch(mock.url, "OPENAI_API_KEY")
    found = {(each.count("secret"), "Bearer secret-key" in each) for each in mock.headers}
    assert found == {(1, True)}


@pytest.mark.parametrize("url", [None, "https://mine.invalid/v1"])
def test_a_redirect_is_not_followed(network, url):
    network.status = 307
    with pytest.raises(UserError, match=r"redirects to https://other\.invalid/v1"):
        launch(url, "OPENAI_API_KEY")
    assert len(network.requests) == 1


def test_openai_is_not_asked_without_a_key(network, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(UserError, match="Set OPENAI_API_KEY"):
        launch(None)
    assert not network.requests
