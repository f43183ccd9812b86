"""Keys."""

from faceodds.access.caller import Caller
from faceodds.access.first_key import rotate_with_file
from faceodds.calls import KeyCall, KeyRotation
from faceodds.engine.service import Service
from faceodds.records import Key, NewKey, Page, Paging
from faceodds.store import keys


def create_key(service: Service, caller: Caller, call: KeyCall) -> NewKey:
    with service.write(caller.grant.key_id) as write:
        return keys.create_key(write, call)


def rotate_key(service: Service, caller: Caller, key_id: str, rotation: KeyRotation) -> NewKey:
    with service.write(caller.grant.key_id) as write:
        return rotate_with_file(write, key_id, rotation, service.settings.key_file)


def list_keys(service: Service, paging: Paging) -> Page[Key]:
    with service.database.read() as connection:
        return keys.list_keys(connection, paging)


def revoke_key(service: Service, caller: Caller, key_id: str) -> None:
    with service.write(caller.grant.key_id) as write:
        keys.revoke_key(write, key_id)
