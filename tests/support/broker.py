"""A real MQTT broker on loopback, and a subscriber that notes all it hears."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.support.server import free_port

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
USER, PASSWORD = "home", "p@ss/word"

needs_mosquitto = pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.02)
    return found


class Mosquitto:
    """It keeps nothing across a restart."""

    def __init__(self, folder):
        self.port, self._config = free_port(), folder / "mosquitto.conf"
        self.url = f"mqtt://{USER}:p%40ss%2Fword@127.0.0.1:{self.port}"
        passwords = folder / "passwords"
        subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, USER, PASSWORD], check=True)
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\npassword_file {passwords}\n"
            f"user {getpass.getuser()}\nlog_dest none\n"
        )

    def __enter__(self):
        self._process = subprocess.Popen([MOSQUITTO, "-c", self._config])
        wait_until(self._is_listening)
        return self

    def __exit__(self, *error):
        self._process.kill()
        self._process.wait()

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    @contextmanager
    def subscriber(self):
        """Gives the payloads heard so far, by topic."""
        heard, subscribed = {}, []
        client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(USER, PASSWORD)
        client.on_message = lambda _, __, m: heard.setdefault(m.topic, []).append(m.payload)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            wait_until(lambda: subscribed)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()
