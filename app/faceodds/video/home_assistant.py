"""A camera's MQTT topics, and the messages by which Home Assistant discovers them."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any, get_args

from faceodds.errors import InvalidInputError
from faceodds.video.events import Kind


@dataclass(frozen=True)
class Camera:
    name: str
    discovery_prefix: str
    snapshots: bool

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w./-]+", self.discovery_prefix):
            cause = "The discovery prefix must be a topic with no wildcard, such as homeassistant."
            raise InvalidInputError("bad_prefix", cause)

    @property
    def id(self) -> str:
        """Of the letters that a discovery topic allows. A name in another script stays its own."""
        plain = re.sub(r"[^a-z\d]+", "_", self.name.lower(), flags=re.ASCII).strip("_")
        if plain and self.name.isascii():
            return plain
        return f"{plain}_{hashlib.sha256(ascii(self.name).encode()).hexdigest()[:8]}".lstrip("_")

    def topic(self, leaf: str) -> str:
        return f"faceodds/{self.id}/{leaf}"

    def discovery(self) -> dict[str, dict[str, Any] | None]:
        """Each entity's configuration, by its topic. None takes an entity away."""
        events = {"state_topic": self.topic("event")}
        entities: dict[tuple[str, str], dict[str, Any] | None] = {
            ("event", "visit"): {**events, "event_types": list(get_args(Kind))},
            ("sensor", "last_visitor"): {
                **events,
                "value_template": "{{ value_json.person or 'Not recognised' }}",
                "json_attributes_topic": self.topic("event"),
                "icon": "mdi:face-recognition",
            },
            ("binary_sensor", "visitor"): {
                "state_topic": self.topic("present"),
                "device_class": "occupancy",
            },
            ("image", "face"): {"image_topic": self.topic("image"), "content_type": "image/jpeg"}
            if self.snapshots
            else None,
        }
        device = {"identifiers": [f"faceodds_{self.id}"], "name": self.name, "model": "faceodds"}
        return {
            f"{self.discovery_prefix}/{component}/faceodds_{self.id}/{key}/config": own
            and {
                "name": key.replace("_", " ").capitalize(),
                "unique_id": f"faceodds_{self.id}_{key}",
                "availability_topic": self.topic("status"),
                "device": device,
                "origin": {"name": "faceodds"},
                **own,
            }
            for (component, key), own in entities.items()
        }
