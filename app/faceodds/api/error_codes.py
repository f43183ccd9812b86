"""Every error code of the API, what it means, and which routes answer with it.

A route has a code if it has one of the code's marks. A mark is a route's name, a path parameter
as in `{gallery}`, a field of the body as in `.image`, or one of the traits in `api/openapi.py`.
The tests hold every reply that they get against this list.
"""

from typing import NamedTuple


class Code(NamedTuple):
    name: str
    marks: str
    meaning: str


_SEEKS_FACE = "search_sightings erase_sightings_of_face"
_ONE_FACE = f"enroll_face add_face verify_person compare_photos {_SEEKS_FACE}"
_PHOTOS = ".image .images"
_BY_LABEL = "enroll_face verify_person list_people search_sightings name_group"
_FILTERS = "list_sightings erase_sightings"
_FINDS_PERSON = (
    "verify_person read_person update_person merge_people delete_person list_faces move_face "
    f"delete_face add_face list_different {{other_id}} "
    f"search_sightings name_group list_groups {_FILTERS}"
)
_STORE = "keyed health"

CODES = {
    400: (
        Code("bad_json", "json", "The body is not JSON."),
        Code("bad_multipart", "form .items", "The multipart body cannot be parsed."),
    ),
    401: (
        Code("missing_key", "keyed", "There is no `Authorization: Bearer KEY` header."),
        Code("invalid_key", "keyed", "The API key is unknown, expired or revoked."),
    ),
    403: (
        Code("role_too_low", "restricted .embedding", "The key's role does not allow this."),
        Code(
            "gallery_not_allowed",
            "untied {gallery} .gallery",
            "The key is tied to galleries, and this reaches beyond them.",
        ),
    ),
    404: (
        Code("unknown_gallery", "{gallery} .gallery .galleries", "There is no such gallery."),
        Code("unknown_person", _FINDS_PERSON, "The gallery has no such person."),
        Code("unknown_face", "{face_id}", "There is no face with that id here."),
        Code(
            "no_crop",
            "read_crop read_sighting_crop",
            "The face came as an embedding, or no crops are kept.",
        ),
        Code("unknown_check", "{check_id}", "The gallery has no check with that id."),
        Code("unknown_sighting", "{sighting_id} .sighting_ids", "There is no such sighting here."),
        Code("unknown_group", f"{{group_id}} {_FILTERS}", "The gallery has no group with that id."),
        Code("unknown_grouping", "{grouping_id}", "The gallery has no grouping with that id."),
        Code("unknown_edit", "{edit_id}", "The gallery has no edit with that id."),
        Code("unknown_key", "{key_id}", "There is no key with that id."),
    ),
    408: (Code("request_timeout", "keyed", "The request took too long, and changed nothing."),),
    409: (
        Code("not_this_person", ".force", "The face is clearly not this person's."),
        Code("face_exists", ".unique_face", "The face matches somebody else in the gallery."),
        Code("person_has_no_faces", "verify_person", "The person has no face to verify against."),
        Code(
            "too_many_faces",
            "enroll_face add_face merge_people move_face undo_edit",
            "The person has no room.",
        ),
        Code("person_exists", "update_person merge_galleries", "Somebody else has that label."),
        Code(
            "ambiguous_label",
            f"{_BY_LABEL} merge_galleries",
            "Several people have that label, with different no-break or zero-width spaces.",
        ),
        Code("same_person", "merge_people {other_id}", "Both ids are the same person's."),
        Code("gallery_exists", "create_gallery update_gallery", "Another gallery has that name."),
        Code("default_gallery", "update_gallery", "The default gallery cannot be renamed."),
        Code("same_gallery", "merge_galleries", "A gallery cannot be merged with itself."),
        Code("check_in_progress", "start_check", "A check with another budget is not over."),
        Code("check_not_done", "list_duplicates list_misfits", "The check has no findings yet."),
        Code(
            "sighting_exists",
            "merge_galleries move_sightings",
            "Both galleries, or both sources, have sightings of one photo.",
        ),
        Code("same_group", "merge_groups", "A group cannot be merged with itself."),
        Code("different_names", "merge_groups", "The two groups are named as different people."),
        Code("edit_outdated", "undo_edit", "What the edit changed has changed again since."),
        Code("key_exists", "create_key", "That secret is in use, or was."),
        Code("key_revoked", "rotate_key", "That key is revoked or rotated."),
    ),
    413: (
        Code("request_too_large", "keyed", "The request is larger than this call takes."),
        Code("image_too_large", _PHOTOS, "The image has too many bytes or pixels."),
        Code("too_many_faces", ".image", "The photo shows more faces than the limit."),
        Code("reply_too_large", ".limit .items .source", "The reply would be over the limit."),
    ),
    415: (
        Code("unsupported_body", "form .items", "The body is neither multipart nor JSON."),
        Code("unsupported_image", _PHOTOS, "This is not an image in an accepted format."),
    ),
    422: (
        Code("invalid_field", "fields", "A field or parameter is unknown, missing or wrong."),
        Code("field_in_query", "upload", "This call's fields go in the body, not the URL."),
        Code("repeated_field", "form .items", "A part of the multipart body is given twice."),
        Code("missing_image", ".image", "No photo was sent."),
        Code("bad_base64", _PHOTOS, "The image is text but not base64."),
        Code("empty_image", _PHOTOS, "The image is empty."),
        Code("damaged_image", _PHOTOS, "The image is truncated or damaged."),
        Code("invalid_eyes", ".eyes", "The eyes are not two points in the photo."),
        Code("no_face", f"{_ONE_FACE} .images", "No face was found in the photo."),
        Code("several_faces", _ONE_FACE, "The photo shows several faces, and `face` is `only`."),
        Code(
            "poor_quality",
            f".check_quality {_SEEKS_FACE}",
            "The face is so poor that it attracts strangers.",
        ),
        Code("bad_label", ".person list_people create_key", "The label is empty or too long."),
        Code("bad_metadata", ".metadata merge_people", "The metadata is too large or too deep."),
        Code("bad_embedding", ".embedding", "The encoder cannot have made that embedding."),
        Code("wrong_encoder", ".embedding", "The embedding lacks this service's `encoder`."),
        Code("image_and_embedding", ".embedding", "Both an image and an embedding were sent."),
        Code("unknown_measure", ".measure", "The model has no such measure."),
        Code("no_explanation", ".explain", "Only the optimal measures explain."),
        Code("unknown_weights", "add_weights", "By its SHA-256, this is not a file of weights."),
    ),
    429: (Code("rate_limited", "keyed", "The key has used up its requests for now."),),
    431: (Code("headers_too_large", "keyed health", "The URL and headers are over the limit."),),
    500: (
        Code("internal_error", "keyed", "The service failed. Its log says where."),
        Code("store_damaged", "keyed", "The store is damaged. Restore a backup."),
    ),
    503: (
        Code("busy", "keyed", "The queue is full. Nothing was done."),
        Code("database_unavailable", _STORE, "The database is away. A write may have been done."),
        Code("model_changed", _STORE, "The store has moved to another model. Restart."),
        Code("store_gone", _STORE, "The store's files were deleted, moved or emptied."),
        Code("store_damaged", "health", "The store is damaged. Restore a backup."),
        Code("background_failing", "health", "Background work keeps failing."),
        Code(
            "gallery_changed",
            ".force .source identify_faces verify_person .items .images",
            "The gallery has just left pgvector.",
        ),
    ),
    507: (Code("storage_full", "writes", "The disk is full. Nothing was stored."),),
}


def codes_by_status(marks: set[str]) -> dict[int, list[Code]]:
    found = {
        status: [code for code in codes if not marks.isdisjoint(code.marks.split())]
        for status, codes in CODES.items()
    }
    return {status: codes for status, codes in found.items() if codes}
