"""The sets of faces that accuracy is reported on. No shipped model was fitted on them."""

import zlib
from dataclasses import replace

import numpy as np

from faceodds.datasets.alterations import ALTERATIONS
from faceodds.datasets.photos import read_labelled_photos
from faceodds.modelling.evaluate import encode, faces_of
from faceodds.modelling.training_set import albums_of

PHOTOS_PER_PERSON = 20
DEGRADATIONS = ("dark", "blurred")
DEGRADED_LFW_PHOTOS = 800
LAST_FITTED_FGNET = 45
# People whom LFW lists under two names.
LFW_ALIASES = {
    "Cristina_Fernandez": "Cristina_Kirchner",
    "Felipe_De_Borbon": "Prince_Felipe",
    "Hasan_Wirayuda": "Hassan_Wirajuda",
    "John_Gruden": "Jon_Gruden",
    "Joseph_Blatter": "Sepp_Blatter",
    "Nan_Wang": "Wang_Nan",
    "Noer_Moeis": "Noer_Muis",
    "Talisa_Bratt": "Talisa_Soto",
}


def crc(label):
    return zlib.crc32(label.encode())


def lfw_half(data, parity):
    albums = albums_of(read_labelled_photos(data / "lfw").photos)
    halved = (album for person, album in albums.items() if crc(person) % 2 == parity)
    return [photo for album in halved for photo in album[:PHOTOS_PER_PERSON]]


def lfw_report_photos(data):
    return [
        replace(photo, person=LFW_ALIASES.get(photo.person, photo.person))
        for photo in lfw_half(data, 1)
    ]


def fgnet_part(data, *, fitting):
    photos = read_labelled_photos(data / "fgnet").photos
    return [photo for photo in photos if (int(photo.person) <= LAST_FITTED_FGNET) == fitting]


def first_two(photos):
    return [photo for album in albums_of(photos).values() if len(album) > 1 for photo in album[:2]]


def cfp_sets(faces, photos):
    frontal = np.array([photo.path.name.startswith("frontal") for photo in photos])
    return {
        "CFP frontal": faces.take(frontal),
        "CFP profile": faces.take(~frontal),
        "CFP profile on frontal": replace(faces, references=frontal, probes=~frontal),
    }


def face_sets(data, model, extraction, progress):
    def faces(photos, alteration=None):
        return faces_of(encode(photos, extraction, progress, alteration), model)

    lfw = lfw_report_photos(data)
    orl = read_labelled_photos(data / "orl").photos
    cfp = read_labelled_photos(data / "cfp").photos
    sets = {"LFW": faces(lfw), "ORL": faces(orl), **cfp_sets(faces(cfp), cfp)}
    copied = {
        "LFW": first_two(lfw)[:DEGRADED_LFW_PHOTOS],
        "ORL": orl,
        "CFP frontal": first_two(cfp),
    }
    for degradation in DEGRADATIONS:
        for name, photos in copied.items():
            sets[f"{name}, {degradation}"] = faces(photos, ALTERATIONS[degradation])
    return sets
