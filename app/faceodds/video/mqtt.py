"""Events as MQTT messages. paho connects again by itself."""

import json
import secrets
from collections.abc import Callable
from concurrent.futures import Future
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from faceodds.errors import InvalidInputError, SetupError, UnavailableError
from faceodds.video.events import Event, Sink
from faceodds.video.home_assistant import Camera
from faceodds.video.outbox import Outbox
from faceodds.video.source import origin_of

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_REPLY_SECONDS, _LONGEST_PAUSE = 10, 5


class Broker(Sink):
    """It raises unless the first connection is accepted, so that a wrong password shows at once."""

    def __init__(self, url: str, camera: Camera, say: Callable[[str], None]) -> None:
        self._camera = camera
        self._name = f"The MQTT broker at {origin_of(url, 'broker')}"
        self._status = camera.topic("status")
        configs = camera.discovery()
        # Sent again at each connection, since a broker may forget what it retains.
        self._retained = {topic: json.dumps(one) if one else "" for topic, one in configs.items()}
        self._retained |= {self._status: "online", camera.topic("present"): "OFF"}
        self._present: set[str] = set()
        self._last_sent: tuple[Event, MQTTMessageInfo] | None = None
        self._first_answer: Future[ReasonCode] = Future()
        self._client = Client(CallbackAPIVersion.VERSION2, f"faceodds{secrets.token_hex(6)}")
        self._connect(url)
        self._outbox = Outbox(self._publish, say)

    def send(self, event: Event) -> None:
        (self._present.discard if event.is_final else self._present.add)(event.visit_id)
        self._retain(self._camera.topic("present"), "ON" if self._present else "OFF")
        self._outbox.put(event.model_copy(update={"ask": None}))  # It may wait for long.

    def note_signal(self, is_up: bool) -> None:
        self._retain(self._status, "online" if is_up else "offline")

    def close(self) -> int:
        try:
            return self._outbox.close()
        finally:
            self.note_signal(False)
            self._disconnect()

    def _connect(self, url: str) -> None:
        client = self._client
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
            client.connect_async(host, port)
        except (ValueError, KeyError):
            cause = "The broker's address must look like mqtt://user:password@host:1883."
            raise InvalidInputError("bad_broker", cause) from None
        if parts.username:
            client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if parts.scheme == "mqtts":
            client.tls_set()
        client.will_set(self._status, "offline", retain=True)
        client.reconnect_delay_set(1, _LONGEST_PAUSE)
        client.on_connect = lambda _client, _data, _flags, answer, _more: self._greet(answer)
        client.on_message = lambda _client, _data, message: self._correct(message)
        try:
            client.reconnect()
            client.loop_start()
            answer = self._first_answer.result(_REPLY_SECONDS)
            trouble = f"refuses the connection: {answer}" if answer.is_failure else None
        except (OSError, UnicodeError) as error:
            trouble = f"cannot be reached: {getattr(error, 'strerror', None) or 'no reply'}"
        if trouble:
            self._disconnect()
            raise SetupError("no_broker", f"{self._name} {trouble}.")

    def _disconnect(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _greet(self, answer: ReasonCode) -> None:
        if not answer.is_failure:
            for topic, payload in self._retained.items():
                self._client.publish(topic, payload, retain=True)
            self._client.subscribe(self._status)
        if not self._first_answer.done():
            self._first_answer.set_result(answer)

    def _correct(self, status: MQTTMessage) -> None:
        """The will of a connection that died may be read out after the next has been made."""
        if status.payload == b"offline" and self._retained[self._status] == "online":
            self._client.publish(self._status, "online", retain=True)

    def _retain(self, topic: str, payload: str) -> None:
        if self._retained[topic] != payload:
            self._retained[topic] = payload
            self._client.publish(topic, payload, retain=True)

    def _publish(self, event: Event) -> None:
        # paho repeats a message after each reconnection, so a further try only waits again.
        if self._last_sent is None or self._last_sent[0] is not event:
            self._last_sent = event, self._send(event)
        _, sent = self._last_sent
        sent.wait_for_publish(_REPLY_SECONDS)
        if not sent.is_published():
            raise UnavailableError("broker_away", f"{self._name} has not acknowledged an event.", 0)

    def _send(self, event: Event) -> MQTTMessageInfo:
        if not self._client.is_connected():
            raise UnavailableError("broker_away", f"{self._name} is away.", 0)
        if self._camera.snapshots:  # First, so that it is there when the event sets something off.
            self._client.publish(self._camera.topic("image"), event.crop)
        # Home Assistant's event entity goes by `event_type`.
        fields = {**event.model_dump(mode="json"), "event_type": event.event}
        sent = self._client.publish(self._camera.topic("event"), json.dumps(fields), qos=1)
        # If the connection was just lost, paho keeps the message but would refuse to wait for it.
        sent.rc = MQTTErrorCode.MQTT_ERR_SUCCESS
        return sent
