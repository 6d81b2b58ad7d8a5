"""`--network`, on loopback alone, against servers and clients that are not ours."""

import getpass
import http.client
import io
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PIL import Image

from support import need

LOOPBACK = "127.0.0.1"
pytestmark = pytest.mark.camera(network=True, seconds=30)


def free_port():
    with socket.create_server((LOOPBACK, 0)) as held:
        return held.getsockname()[1]


@pytest.fixture
def broker(tmp_path):
    """The port of a Mosquitto that wants a password."""
    port, passwords, settings = free_port(), tmp_path / "passwords", tmp_path / "broker.conf"
    subprocess.run([need("mosquitto_passwd"), "-b", "-c", passwords, "cam", "hunter2"], check=True)
    settings.write_text(
        f"user {getpass.getuser()}\nlistener {port} {LOOPBACK}\npassword_file {passwords}\n"
    )
    command = [need("mosquitto"), "-c", settings]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.endswith("running\n") for line in process.stderr)
        yield port
        process.terminate()


def test_mqtt_with_a_real_broker(camera, broker):
    script = f"""
    from umqtt.simple import MQTTClient, MQTTException
    def client(name, password="hunter2"):
        return MQTTClient(name, "{LOOPBACK}", {broker}, "cam", password, keepalive=60)
    try: client("stranger", "wrong").connect()
    except MQTTException as refusal: print(refusal)
    door, hall = client("door"), client("hall")
    door.set_last_will("door/state", "lost"); door.connect()
    door.publish("door/faces", "x" * 20000, retain=True, qos=1)
    hall.set_callback(lambda topic, message: print(topic, message[:4], len(message)))
    hall.connect(); hall.subscribe("door/#", 1); hall.wait_msg()
    door.sock.close(); hall.wait_msg(); hall.disconnect()
    """
    run = camera.run_source(script)
    assert run.lines == ["5", "b'door/faces' b'xxxx' 20000", "b'door/state' b'lost' 4"]
    assert run.values("mqtt") == {"door/faces": [b"x" * 20000]}
    assert "hunter2" not in repr(run.events)


def test_requests_and_certificates_with_a_real_server(camera, tmp_path):
    class Shout(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body.upper())

    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    command = [need("openssl"), *making.split(), "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with HTTPServer((LOOPBACK, 0), Shout) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        script = f"""
        import requests, socket, ssl
        print(requests.post("https://{LOOPBACK}:{server.server_port}/", json=["hi"]).json())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.verify_mode = ssl.CERT_REQUIRED; context.load_verify_locations("cert.pem")
        for name in ("localhost", "another"):
            line = socket.socket(); line.connect(("{LOOPBACK}", {server.server_port}))
            try: context.wrap_socket(line, server_hostname=name).close(); print("trusted")
            except OSError: print("refused")
        """
        run = camera.run_source(script, sdcard=tmp_path)
        server.shutdown()
    assert run.lines == ["['HI']", "trusted", "refused"]


def test_a_browser_can_watch_an_mjpeg_server(tmp_path):
    port = free_port()
    (tmp_path / "main.py").write_text(rf"""
import csi, socket, sys
cam = csi.CSI(); cam.reset(); cam.pixformat(csi.RGB565); cam.framesize(csi.QQQVGA)
server = socket.socket(); server.bind(("{LOOPBACK}", {port})); server.listen(1)
print("ready"); sys.stdout.flush()
client, _ = server.accept(); client.recv(1024)
client.sendall("HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f\r\n\r\n")
try:
    while True:
        jpeg = cam.snapshot().to_jpeg(copy=True)
        client.sendall("\r\n--f\r\nContent-Length: %d\r\n\r\n" % jpeg.size()); client.sendall(jpeg)
except OSError:
    print("gone")
""")
    command = [sys.executable, "-m", "mlcam", "run", "main.py", "--network", "--seconds", "30"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        browser = http.client.HTTPConnection(LOOPBACK, port, timeout=30)
        browser.request("GET", "/")
        with browser.getresponse() as stream:
            for _ in range(2):
                *_, length, _ = (stream.readline() for _ in range(4))
                jpeg = stream.read(int(length.split()[1]))
                assert Image.open(io.BytesIO(jpeg)).size == (80, 60)
        assert process.stdout.read() == "gone\n"
    assert process.returncode == 0
