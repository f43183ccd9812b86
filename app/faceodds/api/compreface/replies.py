"""CompreFace's replies. A field that is None is left out."""

from typing import Generic

from pydantic import BaseModel, ConfigDict, Field

from faceodds.records import EXAMPLE_FACE_ID, NO_FIELD_DOCSTRINGS, Item
from faceodds.results import Pose


class Reply(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Fault(Reply):
    message: str = Field(examples=["No face is found in the given image."])
    code: int = Field(examples=[28])


class Subject(Reply):
    subject: str = Field(examples=["Ada Lovelace"])


class Subjects(Reply):
    subjects: list[str] = Field(examples=[["Ada Lovelace"]])


class Updated(Reply):
    updated: bool


class Deleted(Reply):
    deleted: int = Field(examples=[3])


class Example(Subject):
    image_id: str = Field(examples=[EXAMPLE_FACE_ID])


class Examples(Reply):
    faces: list[Example]
    page_number: int
    page_size: int = Field(examples=[20])
    total_pages: int = Field(examples=[1])
    total_elements: int = Field(examples=[1])


class Similarity(Reply):
    similarity: float = Field(examples=[0.99731])
    """At least 0.7 for a match, and at most 0.39 for anything else."""


class NearSubject(Similarity, Subject):
    pass


class Corners(Reply):
    probability: float = Field(examples=[0.99928])
    x_min: int = Field(examples=[359])
    y_min: int = Field(examples=[157])
    x_max: int = Field(examples=[705])
    y_max: int = Field(examples=[529])


class FoundFace(Reply):
    box: Corners
    landmarks: list[tuple[int, int]] | None = None
    """With the plugin `landmarks`."""
    embedding: list[float] | None = None
    """With the plugin `calculator`."""
    pose: Pose | None = None
    """With the plugin `pose`."""
    execution_time: dict[str, float] | None = None
    """Milliseconds, with `status`."""


class RecognizedFace(FoundFace):
    subjects: list[NearSubject]


class VerifiedFace(NearSubject, FoundFace):
    pass


class ComparedFace(Similarity, FoundFace):
    pass


class FacePairs(Reply):
    source_image_face: FoundFace
    face_matches: list[ComparedFace]
    plugins_versions: dict[str, str] | None = None


class RecognizedEmbedding(Reply):
    embedding: list[float]
    similarities: list[NearSubject]


class ComparedEmbedding(Similarity):
    embedding: list[float]


class Results(Reply, Generic[Item]):
    model_config = NO_FIELD_DOCSTRINGS

    result: list[Item]
    plugins_versions: dict[str, str] | None = None
