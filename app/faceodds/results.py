"""What the use cases answer. The service and the client share these types."""

from typing import Any, Generic, Literal

from pydantic import Field

from faceodds.records import (
    EXAMPLE_FACE_ID,
    EXAMPLE_PERSON_ID,
    NO_FIELD_DOCSTRINGS,
    Item,
    Quality,
    Record,
)

Reason = Literal[
    "not_alike", "shared_traits", "poor_quality", "suspended", "empty_gallery", "different_people"
]
_WHY_NOT = """Why there is no match; null if there is one.

`not_alike`: a stranger could be as alike. `shared_traits`: the faces are alike, but only as
strangers are who share youth, a covering, blur or light. `poor_quality`: a face is too poor to
judge. `suspended`: the person is suspended. `empty_gallery`: there is nobody to compare with.
`different_people`: a track's frames may show more than one person."""


class Box(Record):
    """In pixels of the upright, full-size photo."""

    x: int = Field(examples=[412])
    y: int = Field(examples=[188])
    width: int = Field(examples=[240])
    height: int = Field(examples=[310])


class Pose(Record):
    """Rough angles, in degrees."""

    yaw: float = Field(examples=[-6.5])
    pitch: float = Field(examples=[2.0])
    roll: float = Field(examples=[1.5])


class SeenFace(Record):
    box: Box | None
    """Null when an embedding stood for the photo."""
    quality: Quality | None
    """Null when an embedding stood for the photo."""


class DetectedFace(Record):
    box: Box
    quality: Quality
    confidence: float = Field(examples=[0.94])
    """The detector's own score. It says nothing of who this is."""
    landmarks: list[tuple[float, float]] = Field(
        examples=[[[478, 305], [590, 302], [537, 368], [490, 420], [583, 418]]]
    )
    """Both eyes, the nose and both corners of the mouth, as x and y."""
    pose: Pose


class EmbeddedFace(DetectedFace):
    embedding: list[float] = Field(examples=[[-0.41, 1.27, 0.08]])
    """The encoder's output, neither normalised nor projected. It is face data: guard it."""


class PhotoResult(Record):
    first_frame_only: bool = False
    """The file is an animation or has several pages, and only the first was read."""


class Preview(Record):
    """The photo as the service read it: upright, and in a format that any browser shows."""

    jpeg: str
    """In base64."""
    width: int = Field(examples=[4032])
    """Of the full-size photo, which is what boxes refer to."""
    height: int = Field(examples=[3024])


class Detection(PhotoResult):
    faces: list[DetectedFace]
    preview: Preview | None = Field(default=None, examples=[None])


class Embeddings(PhotoResult):
    encoder: str
    """The encoder's fingerprint. Send it along with any of these embeddings."""
    faces: list[EmbeddedFace]


class Likeness(Record):
    score: float = Field(examples=[14.2])
    """Higher is more alike, under every measure."""
    probability: float = Field(examples=[0.9998])
    """The chance that this is that person, at even prior odds that the probe is enrolled."""
    false_match_rate: float = Field(examples=[2.1e-6])
    """The chance that a stranger's face would score this high against anyone compared."""
    extrapolated: bool = Field(examples=[False])
    """Whether that rate lies beyond the rates that were measured."""


class Candidate(Likeness):
    person: str = Field(examples=["Ada Lovelace"])
    person_id: str = Field(examples=[EXAMPLE_PERSON_ID])
    face_id: str = Field(examples=[EXAMPLE_FACE_ID])
    """The person's face that is most like the probe."""
    metadata: dict[str, Any] = Field(examples=[{"desk": 12}])
    suspended: bool = Field(default=False, examples=[False])
    """Only in `also_matches` can it be true: identify passes suspended people over."""


class IdentifiedFace(SeenFace):
    match: Candidate | None
    """The first candidate if it can be trusted. Null means unknown."""
    reason: Reason | None = Field(default=None, description=_WHY_NOT, examples=[None])
    candidates: list[Candidate]
    """The nearest people, best first. A stranger has candidates too: go by `match`."""


class Scored(Record):
    model: str = Field(examples=["sface"])
    measure: str = Field(examples=["optimal"])


class Identification(PhotoResult, Scored):
    faces: list[IdentifiedFace]
    """Largest first."""


class TrackIdentification(Scored, IdentifiedFace):
    """`box` and `quality` are those of the best frame."""

    frames_used: int = Field(examples=[7])
    """Left out are images with no face, with a face too poor to judge, or with somebody else's."""
    best_frame: int = Field(examples=[2])
    """Its place in `images`, from 0."""
    max_false_match_rate: float = Field(examples=[0.001])
    """The rate that `match` was held to."""


class Verdict(Scored, Likeness, SeenFace):
    match: bool
    reason: Reason | None = Field(default=None, description=_WHY_NOT, examples=[None])
    max_false_match_rate: float = Field(examples=[0.0001])
    """The rate that `match` was held to."""

    def __bool__(self) -> bool:
        # Otherwise `if client.verify(...)` would let everybody in.
        return self.match


class Verification(Verdict):
    person_id: str = Field(examples=[EXAMPLE_PERSON_ID])
    face_id: str = Field(examples=[EXAMPLE_FACE_ID])


class Evidence(Record):
    name: str = Field(examples=["cosine"])
    distance: float = Field(examples=[0.31])
    log_odds: float = Field(examples=[6.4])
    """What this elementary distance added to the score. Above zero speaks for one person."""


class Explanation(Record):
    """The intercept and the terms add up to the score."""

    intercept: float
    terms: list[Evidence]
    needed_score: float | None = Field(default=None, examples=[7.9])
    """The least score at which faces with these traits match. Null if none would do."""


class Comparison(Verdict):
    other: SeenFace
    explanation: Explanation | None = None


class Enrollment(SeenFace):
    person: str = Field(examples=["Ada Lovelace"])
    person_id: str = Field(examples=[EXAMPLE_PERSON_ID])
    face_id: str = Field(examples=[EXAMPLE_FACE_ID])
    created: bool
    """False when the person had this very face already, as after a retry."""
    also_matches: Candidate | None = Field(examples=[None])
    """Somebody else in the gallery whom this face matches: perhaps one person under two labels.

    A suspended person comes before any other, since the new face undoes their suspension."""


class Problem(Record):
    """An error, as RFC 9457 lays it out."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable, for programs."""
    detail: str
    """The cause and any way past it, for people."""
    cause: str | None = None
    """With a `hint`: `detail` without the words that name a field, and without its full stop."""
    hint: str | None = None
    """A way past the error: `skip_quality`, `force` or `choose_face`."""
    faults: dict[str, str] | None = None
    """With `invalid_field`: what is wrong with each field, by the path that `detail` gives."""
    person_id: str | None = None
    """With `face_exists`: whom the face matches."""


class Outcome(Record, Generic[Item]):
    """Exactly one of `result` and `problem` is set."""

    model_config = NO_FIELD_DOCSTRINGS

    result: Item | None = None
    problem: Problem | None = Field(default=None, examples=[None])


class Batch(Record, Generic[Item]):
    model_config = NO_FIELD_DOCSTRINGS

    items: list[Outcome[Item]] = Field(description="In the order sent.")


class MeasureInfo(Record):
    name: str = Field(examples=["optimal"])
    title: str = Field(default="", examples=["Learned odds"])
    summary: str


class ModelInfo(Record):
    name: str = Field(examples=["sface"])
    fingerprint: str
    """Of the trained part."""
    encoder: str
    """The encoder's fingerprint."""
    dimension: int = Field(examples=[128])
    """How many numbers an embedding has."""
    licences: dict[str, str] = Field(examples=[{"SFace": "Apache-2.0", "YuNet": "MIT"}])
    default_measure: str = Field(examples=["optimal"])
    measures: list[MeasureInfo]
    limits: dict[str, int] = Field(examples=[{"max_photo_bytes": 33_554_432}])
    card: str | None
    """The model card, in Markdown: data, measured error rates and limits."""
    notice: str | None = Field(examples=[None])
    """How to move to a better model, while the fallback is in use."""


class Health(Record):
    status: str = Field(examples=["ok"])
    model: str = Field(examples=["sface"])
    notice: str | None = Field(examples=[None])
    """How to move to a better model, while the fallback is in use."""


class WeightsFile(Record):
    filename: str = Field(examples=["face_detection_yunet_2023mar_int8bq.onnx"])
    url: str
    """Where it is published."""
    sha256: str
    kept: bool
    """Whether the data directory has it."""


class StrongerModel(Record):
    name: str = Field(examples=["mbf"])
    files: list[WeightsFile]
    """Those that the service never downloads."""
    command: str
    """It moves this store to the model, once the files are kept."""


class WeightsFiles(Record):
    files: list[WeightsFile]
    """Those of the default model, sface."""
    stronger: list[StrongerModel]
    """The shipped models that are stronger than both the default and the one in use."""
