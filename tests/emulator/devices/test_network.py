"""The network that stays in the process."""

import errno
import subprocess
import sys

import pytest

from mlcam.cli import main

EVERYTHING = """
import asyncio, network, ntptime, requests, socket, ssl
from umqtt.simple import MQTTClient
network.WLAN(network.STA_IF).connect("home", "hunter2")
ntptime.settime()
requests.post("https://me:hunter2@localhost/a?password=hunter2&n=1", json={"pwd": "hunter2 x"})
requests.post("http://localhost/b", "u=1&password=hunter2", headers={"X-Api-Key": "hunter2"})
client = MQTTClient("cam", "localhost", user="me", password="hunter2", ssl=True)
client.connect(); client.publish("t", "m")
raw = socket.socket(); raw.connect(socket.getaddrinfo("localhost", 21)[0][-1])
ssl.wrap_socket(raw).write("PASS hunter2\\r\\n")
socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"ping", ("localhost", 9))
async def main():
    await asyncio.start_server(lambda *_: asyncio.sleep(0), "127.0.0.1", 8080)
    await asyncio.open_connection("localhost", 81)
asyncio.run(main())
print("finished")
"""
MJPEG_SERVER = """
import csi, socket
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize(csi.QQQVGA)
server = socket.socket(socket.AF_INET, socket.SOCK_STREAM)
server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
server.bind(["127.0.0.1", 8080]); server.listen(5)
client, address = server.accept()
print(client.recv(1024).split()[:2])
client.sendall("HTTP/1.1 200 OK\\r\\n\\r\\n")
while True:
    client.sendall(cam.snapshot().to_jpeg(quality=35, copy=True))
"""


def test_a_run_without_the_flag_opens_no_socket(tmp_path):
    """CPython reports each socket and each look-up to an audit hook, whoever makes it."""
    watched = """
import socket, sys, mlcam.cli
seen = []
def refuse(event, _):
    if event.startswith("socket."):
        seen.append(event)
        raise PermissionError(event)
sys.addaudithook(refuse)
mlcam.cli.main(["run", sys.argv[1]])
print(seen)
try: socket.socket()
except PermissionError: print(seen)
"""
    (tmp_path / "main.py").write_text(EVERYTHING)
    printed = subprocess.check_output(
        [sys.executable, "-c", watched, tmp_path / "main.py"], text=True
    )
    assert printed.splitlines() == ["finished", "[]", "['socket.__new__']"]


def test_passwords_stay_out_of_the_record(camera):
    run = camera.run_source(EVERYTHING)
    assert "hunter2" not in repr(run.events)
    [first], [second] = run.values("http").values()
    assert (first.url, first.json()) == ("https://localhost/a?password=***&n=1", {"pwd": "***"})
    assert (first.headers["Authorization"], second.body) == ("***", b"u=1&password=***")
    assert run.data("socket") == {"localhost:21": b"PASS ***\r\n", "localhost:9": b"ping"}
    assert run.values("wifi") == {"home": ["connect"]}


def test_web_servers_answer_as_they_are_told(camera):
    script = """
    import urequests as requests
    print(requests.get("http://localhost/any").json())
    answer = requests.get("http://localhost:8000/moved?x=1")
    print(answer.status_code, answer.reason, answer.headers["Content-Type"], answer.json())
    print(requests.put("http://localhost/twice", data="é").text)
    print(requests.post("http://localhost/full", files={"f": ("a.jpg", b"\\xff")}).status_code)
    try: requests.get("http://localhost:1/")
    except OSError as error: print(error.errno)
    """
    moved = "HTTP/1.1 302 Found\r\nLocation: /new\r\n\r\n"
    camera.supply("http", "http://localhost:8000/moved?x=1", moved)
    camera.supply("http", "http://localhost:8000/new", (201, {"level": 3}))
    camera.supply("http", "http://localhost/twice", lambda request: request.body * 2)
    camera.supply("http", "http://localhost/full", 507)
    run = camera.supply("connect", "localhost:1", OSError(errno.ECONNREFUSED, "")).run_source(
        script
    )
    created = "201 b'Created' application/json {'level': 3}"
    assert run.lines == ["{}", created, "éé", "507", str(errno.ECONNREFUSED)]
    assert (
        b'filename="a.jpg"\r\n\r\n\xff\r\n' in run.values("http")["http://localhost/full"][0].body
    )


def test_a_script_s_own_clients_are_understood(camera):
    script = r"""
    import socket
    web = socket.socket(); web.connect(("localhost", 80))
    for bit in ("POST", " /log HTTP/1.0\r\n", "Content-Length: 2\r\n\r\n", "hi"): web.write(bit)
    print(web.readline(), web.read()[-2:], web.recv(1))
    broker = socket.socket(); broker.connect(("localhost", 1884))
    broker.write(b"\x10\x15\0\0\0\0", 3)
    broker.write(b"\x04MQTT\x04\xc2\0\0\0\1c\0\1u\0\3key")
    print(broker.read(4))
    broker.write(b"\x30\x05\0\1tok")
    """
    run = camera.run_source(script)
    assert run.lines == [r"b'HTTP/1.1 200 OK\r\n' b'{}' b''", r"b' \x02\x00\x00'"]
    assert run.values("http")["http://localhost/log"][0].body == b"hi"
    assert (run.values("mqtt"), run.values("socket")) == ({"t": [b"ok"]}, {})


def test_subscriptions_get_their_messages_in_order(camera):
    script = """
    import time
    from mqtt import MQTTClient
    client = MQTTClient("cam", "localhost", port=1883)
    client.set_callback(lambda *message: print(*message, time.ticks_ms()))
    client.connect(); client.subscribe("cam/+/set"); client.subscribe("all/#", 1)
    client.publish("cam/state", "x" * 200, qos=1)
    while True: client.wait_msg()
    """
    camera.supply("mqtt", "cam/a/b/set", "no").supply("mqtt", "all", {"a": 1}, at_ms=5)
    run = camera.supply("mqtt", "cam/led/set", "on", at_ms=900).run_source(script)
    assert run.lines == ["""b'all' b'{"a": 1}' 5""", "b'cam/led/set' b'on' 900"]
    assert run.values("mqtt") == {"cam/state": [b"x" * 200]}


def test_sockets_wait_in_virtual_time(camera):
    script = """
    import select, socket, time
    line = socket.socket(); line.connect(("localhost", 7000)); line.settimeout(2)
    def attempt():
        try: print(line.recv(3), time.ticks_ms())
        except OSError as error: print(error.args[1], time.ticks_ms())
    attempt(); attempt(); line.setblocking(False); attempt(); attempt(); print(line.read())
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); udp.bind(("", 5005))
    poller = select.poll(); poller.register(udp, select.POLLIN)
    print(poller.poll(100), poller.poll() == [(udp, select.POLLIN)], udp.recvfrom(9)[0])
    print(select.select([udp, line], [], [], 1)[0] == [line], line.recv(1))
    """
    camera.supply("socket", "localhost:7000", "abcd", at_ms=2500)
    camera.supply("socket", 5005, "hello", at_ms=4000).supply(
        "socket", "localhost:7000", b"", at_ms=4500
    )
    lines = ["ETIMEDOUT 2000", "b'abc' 2500", "b'd' 2500", "EAGAIN 2500", "None"]
    assert camera.run_source(script).lines == [*lines, "[] True b'hello'", "True b''"]


def test_a_dropped_link_breaks_connections_for_good(camera):
    script = """
    import network, socket, time
    from umqtt.robust import MQTTClient
    wifi = network.WLAN(network.STA_IF); wifi.active(True); print(wifi.isconnected())
    wifi.connect("home", key="secret")
    line = socket.socket(); line.connect(("localhost", 7000))
    MQTTClient.DELAY = 3
    client = MQTTClient("cam", "localhost"); client.connect()
    time.sleep(2); print(wifi.isconnected())
    client.publish("late", "1"); print(wifi.isconnected())
    line.send("x")
    """
    with pytest.raises(OSError, match="ECONNRESET"):
        camera.drop_link(at_ms=1000, for_ms=5000).run_source(script)
    assert camera.last.lines == ["False", "False", "True"]
    assert camera.last.events[-1] == (8000, "mqtt", "late", b"1")


def test_a_test_can_be_the_client_of_a_server(camera):
    run = camera.supply("accept", 8080, "GET /live HTTP/1.1\r\n\r\n").run_source(
        MJPEG_SERVER, frames=2
    )
    assert run.lines == ["[b'GET', b'/live']"]
    assert run.data("client")[0].count(b"\xff\xd8\xff") == 2
    assert camera.run_source(MJPEG_SERVER).frames == []


def test_an_asyncio_server_serves_each_client(camera):
    script = """
    import asyncio
    async def serve(reader, writer):
        await writer.awrite((await reader.readexactly(4))[::-1]); await writer.aclose()
    async def main():
        async with await asyncio.start_server(serve, "0.0.0.0", 80): await asyncio.sleep(1)
    asyncio.run(main())
    """
    camera.supply("accept", 80, "ab").supply("accept", 80, "wxyz", at_ms=10)
    run = camera.supply("client", 0, "cd", at_ms=20).run_source(script)
    assert run.events[1:] == [(10, "client", 1, b"zyxw"), (20, "client", 0, b"dcba")]


def test_the_command_visits_a_server_so_that_it_gets_to_work(tmp_path, capsys):
    (tmp_path / "main.py").write_text(MJPEG_SERVER)
    assert main(["run", str(tmp_path / "main.py")]) == 0
    printed = capsys.readouterr()
    assert printed.out == "[b'GET', b'/']\n"
    assert "--network" in printed.err


def test_the_time_server_gives_the_supplied_date(camera):
    script = "import ntptime, time; time.sleep(90); ntptime.settime(); print(time.gmtime()[:6])"
    run = camera.supply("ntp", None, (2031, 5, 6, 7, 8, 9)).run_source(script)
    assert run.lines == ["(2031, 5, 6, 7, 9, 39)"]


def test_the_emulator_s_own_replies_do_not_keep_a_run_going(camera):
    script = "import requests, time\nwhile 1: requests.get('http://localhost'); time.sleep(1)"
    run = camera.run_source(script)
    assert "took no input" in run.warnings[0]
