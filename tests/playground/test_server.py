"""Who the local server answers, and with what."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest

from gbexplain.playground.server import Server
from tests.shell import refusal, write

VIEW = json.dumps({"do": "view", "state": "data=house.csv"})
JSON = {"Content-Type": "application/json"}


def request(address, method, path, body=None, headers=None):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request(method, path, body, headers or {})
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_listens_on_loopback_alone():
    with Server.on({}, port=0) as server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


def test_its_own_page_is_answered(local):
    port = urlsplit(local).port
    for host in (f"127.0.0.1:{port}", f"localhost:{port}"):
        headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
        status, text = request(local, "POST", "/respond", VIEW, JSON | headers)
        assert (status, json.loads(text.splitlines()[-1])["reply"]["fault"]) == (200, None)
    a_link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert "2242.33" in request(local, "GET", "/", headers=a_link)[1]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "course.example"},
        {"Host": "127.0.0.1.course.example:{port}"},
        {"Host": "course.example:{port}", "Origin": "http://course.example:{port}"},
        {"Origin": "http://course.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(local, headers):
    headers = {name: text.format(port=urlsplit(local).port) for name, text in headers.items()}
    assert request(local, "GET", "/", headers=headers)[0] == 403
    assert request(local, "POST", "/respond", VIEW, JSON | headers)[0] == 403


@pytest.mark.parametrize("path", ["/../pyproject.toml", "/%2e%2e/README.md", "/page.py", "/web/"])
def test_no_other_path_is_served(local, path):
    assert request(local, "GET", path)[0] == 404


def test_a_bad_request_is_refused_and_the_next_is_answered(local):
    assert request(local, "POST", "/respond", VIEW, {"Content-Type": "text/plain"})[0] == 415
    assert request(local, "POST", "/respond", None, JSON | {"Content-Length": "9" * 10})[0] == 413
    assert "failure" in request(local, "POST", "/respond", "{", JSON)[1]
    assert "2242.33" in request(local, "POST", "/respond", VIEW, JSON)[1]


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Cannot listen on port {port}" in refusal(f"playground --no-open --port {port}")


def test_bad_data_is_refused_before_anything_is_served():
    write("t.csv", "x,x\n1,2\n")
    for words in ("t.csv", "absent.csv", "house --target Prize"):
        assert refusal(f"playground {words} --no-open") == refusal(f"run {words}").replace(
            "house,", "house.csv,"
        )
