"""The cards' tables on people who share a trait: age, origin, a covering or a lamp."""

from dataclasses import replace

import numpy as np

from benchmarks.decision_tables import SMALL_GALLERIES, cell
from benchmarks.face_sets import first_two, lfw_report_photos
from benchmarks.other_styles import OTHER_STYLES
from faceodds.datasets.photos import read_labelled_photos
from faceodds.modelling.card import table
from faceodds.modelling.evaluate import encode, faces_of
from faceodds.modelling.training_set import albums_of
from faceodds_model.evaluation.faces import Faces, Scored
from faceodds_model.evaluation.galleries import Gallery
from faceodds_model.evaluation.groups import as_minority, group_rates
from faceodds_model.evaluation.open_set import identify_decisions, open_set_of
from faceodds_model.evaluation.pairs import compare_decisions
from faceodds_model.measures.measure import DEFAULT_MEASURE

ADULTS = 800
COVERED_LFW_PHOTOS = 600
# Gallery sizes, and how many of the people are of the group.
MIXES = ((5, 1), (6, 2), (100, 20), (20, 20))
# Files that repeat an earlier one's photo or sitting. Model-labelled, by pose, clothes and
# backdrop, among the most alike pairs. Other photos of one child count against us.
REPEATS = {
    "0-2": (42, 95, 117, 119, 133, 185, 195, 223, 276, 281),
    "4-12": (103, 168, 181, 197, 205, 226, 238, 252, 270),
}
CHILD_AGES, YEARS_APART, FAMILIES_EACH = range(5, 13), 2, 5


def stacked(first, second):
    return Faces(
        *map(np.concatenate, zip(vars(first).values(), vars(second).values(), strict=True))
    )


def joined(first, second):
    """The second's people are other people."""
    return stacked(first, replace(second, people=second.people + first.people.max() + 1))


def age_of(photo):
    return int(photo.path.name[:2])


class LookAlikes:
    def __init__(self, data, model, extraction, progress):
        self._data, self._model = data, model
        self._extraction, self._progress = extraction, progress
        self._lfw = lfw_report_photos(data)
        singles = [album[0] for album in albums_of(self._lfw).values() if len(album) == 1]
        self._singles = singles[:ADULTS]

    def utkface(self):
        rows = []
        for group, photos in albums_of(read_labelled_photos(self._data / "utkface").photos).items():
            kept = [one for one in photos if int(one.path.stem) not in REPEATS.get(group, ())]
            faces = self._faces([replace(one, person=one.path.stem) for one in kept])
            mixed = joined(faces, self._adults())
            scored = self._scored(as_minority(mixed, np.arange(len(mixed)) < len(faces)))
            found = (
                identify_decisions(scored, size, 1, np.random.default_rng(0), SMALL_GALLERIES, few)
                for size, few in MIXES
            )
            compared = compare_decisions(self._scored(faces)).accepted
            rows.append([group, cell(compared), *(cell(one.strangers_named) for one in found)])
        return table(["Group", "Compare", *(f"{few} of {size}" for size, few in MIXES)], rows)

    def coverings(self):
        cfp = read_labelled_photos(self._data / "cfp").photos
        sets = {
            "LFW": first_two(self._lfw)[: 2 * COVERED_LFW_PHOTOS],
            "ORL": read_labelled_photos(self._data / "orl").photos,
            "CFP frontal": [photo for photo in cfp if photo.path.name < "frontal_05"],
        }
        rows = [
            [f"{name}, {style}", *self._covered(photos, alteration)]
            for style, alteration in OTHER_STYLES.items()
            for name, photos in sets.items()
        ]
        heads = ["Set", "Compare", "Whole gallery", "A fifth of it", "Only the probe: missed"]
        return table(heads, rows)

    def families(self, photos):
        """FG-NET's children, in galleries of four adults and two children."""
        faces, ages, grown = (
            self._faces(photos),
            np.array(list(map(age_of, photos))),
            self._adults(),
        )
        adults = np.arange(len(grown)) + len(faces)
        is_child, rng, galleries = np.isin(ages, CHILD_AGES), np.random.default_rng(0), []
        for row in np.flatnonzero(faces.enrollable):
            same = faces.people == faces.people[row]
            near = abs(ages - ages[row]) <= YEARS_APART
            own = np.setdiff1d(np.flatnonzero(is_child & same & near), row)
            others = np.flatnonzero(is_child & ~same)
            for sibling in rng.choice(others, FAMILIES_EACH if len(own) else 0):
                enrolled = np.concatenate([[row, sibling], rng.choice(adults, 4, replace=False)])
                strangers = others[faces.people[others] != faces.people[sibling]]
                galleries.append(Gallery(enrolled, np.arange(6), np.arange(6), own, strangers))
        return open_set_of(self._scored(joined(faces, grown)), galleries, 6, 1)

    def _covered(self, photos, alteration):
        """Half of the people wear it. For the last figure they enroll their first photo, bare."""
        albums = list(albums_of(photos).values())
        worn = self._faces([photo for album in albums[::2] for photo in album], alteration)
        mixed = joined(worn, self._faces([album[0] for album in albums[1::2]]))
        rates = group_rates(self._scored(mixed), np.arange(len(mixed)) < len(worn), 1, seed=0)

        bare = self._faces([album[0] for album in albums[::2]])
        later = np.setdiff1d(np.arange(len(worn)), np.unique(worn.people, return_index=True)[1])
        probed = stacked(bare, worn.take(later))
        enrolled = np.arange(len(probed)) < len(bare)
        probed = replace(probed, references=enrolled, probes=~enrolled)
        size = rates.alone.people
        alone = identify_decisions(self._scored(probed), size, 1, np.random.default_rng(0))
        return [
            cell(rates.compare.accepted, rates.compare.missed),
            *(cell(one.strangers_named, one.missed) for one in (rates.alone, rates.as_minority)),
            cell(alone.missed),
        ]

    def _adults(self):
        adults = self._faces(self._singles)
        return adults.take(adults.enrollable)

    def _faces(self, photos, alteration=None):
        return faces_of(encode(photos, self._extraction, self._progress, alteration), self._model)

    def _scored(self, faces):
        return Scored(self._model, DEFAULT_MEASURE, faces)
