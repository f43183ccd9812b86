"""The routes that recognize, verify and detect."""

from uuid import UUID

from faceodds.api.compreface import scoring
from faceodds.api.compreface.faces import FACE_OPTIONS, ImageFaces
from faceodds.api.compreface.replies import (
    ComparedEmbedding,
    ComparedFace,
    FacePairs,
    FoundFace,
    RecognizedEmbedding,
    RecognizedFace,
    Results,
    VerifiedFace,
)
from faceodds.api.compreface.route import CompreFaceRouter
from faceodds.api.compreface.uploads import (
    EmbeddingPairsBody,
    EmbeddingsBody,
    Upload,
    on_worker,
    takes,
)
from faceodds.api.guard import needs
from faceodds.records import Role

router = CompreFaceRouter("")


@router.post(
    "/recognition/recognize",
    **takes("Find out who is in an image", ("file",), *FACE_OPTIONS, "prediction_count"),
)
@needs(Role.IDENTIFY, photos=1)
@on_worker
def recognize(upload: Upload) -> Results[RecognizedFace]:
    """A stranger gets the nearest subjects too: go by `similarity`."""
    seen, count = ImageFaces(upload), upload.options.prediction_count
    nearest = scoring.nearest_subjects(upload, seen.probes(mirror=False), count)
    faces = [
        RecognizedFace(**face, subjects=subjects)
        for face, subjects in zip(seen.described(), nearest, strict=True)
    ]
    return Results(result=faces, plugins_versions=seen.versions())


@router.post(
    "/recognition/faces/{image_id}/verify",
    **takes("Check an image's faces against one example", ("file",), *FACE_OPTIONS),
)
@needs(Role.IDENTIFY, photos=1)
@on_worker
def verify_example(upload: Upload, image_id: UUID) -> Results[VerifiedFace]:
    """`subject` is the example's owner, whatever the `similarity`."""
    seen = ImageFaces(upload)
    verdicts = scoring.against_example(upload, seen.probes(mirror=True), image_id)
    faces = [
        VerifiedFace(**face, **vars(verdict))
        for face, verdict in zip(seen.described(), verdicts, strict=True)
    ]
    return Results(result=faces, plugins_versions=seen.versions())


@router.post("/detection/detect", **takes("Find the faces in an image", ("file",), *FACE_OPTIONS))
@needs(Role.IDENTIFY, photos=1)
@on_worker
def detect(upload: Upload) -> Results[FoundFace]:
    """Largest first. An image with no face is an error, with the code 28."""
    seen = ImageFaces(upload)
    faces = [FoundFace(**face) for face in seen.described()]
    return Results(result=faces, plugins_versions=seen.versions())


@router.post(
    "/verification/verify",
    **takes("Compare one face with an image's", ("source_image", "target_image"), *FACE_OPTIONS),
)
@needs(Role.IDENTIFY, photos=2)
@on_worker
def verify(upload: Upload) -> Results[FacePairs]:
    """`face_matches` holds every face of the target, matching or not."""
    source = ImageFaces(upload, "source_image")
    source.require_one_face()
    target = ImageFaces(upload, "target_image")
    (probe,) = source.probes(mirror=True)
    values = scoring.against_each(upload, probe, target.probes(mirror=True))
    pairs = FacePairs(
        source_image_face=FoundFace(**source.described()[0]),
        face_matches=[
            ComparedFace(**face, similarity=value)
            for face, value in zip(target.described(), values, strict=True)
        ],
        plugins_versions=source.versions(),
    )
    return Results(result=[pairs])


@router.post(
    "/recognition/embeddings/recognize",
    **takes("Find out whose embeddings these are", EmbeddingsBody, "prediction_count"),
)
@needs(Role.ENROLL, photos=1)
@on_worker
def recognize_embeddings(upload: Upload) -> Results[RecognizedEmbedding]:
    """In the order sent."""
    embeddings = upload.embeddings(EmbeddingsBody).embeddings
    probes = scoring.probes_from(upload, embeddings)
    nearest = scoring.nearest_subjects(upload, probes, upload.options.prediction_count)
    return Results(
        result=[
            RecognizedEmbedding(embedding=embedding, similarities=subjects)
            for embedding, subjects in zip(embeddings, nearest, strict=True)
        ]
    )


@router.post(
    "/recognition/embeddings/faces/{image_id}/verify",
    **takes("Check embeddings against one example", EmbeddingsBody),
)
@needs(Role.ENROLL, photos=1)
@on_worker
def verify_embeddings_with_example(upload: Upload, image_id: UUID) -> Results[ComparedEmbedding]:
    """Best first."""
    embeddings = upload.embeddings(EmbeddingsBody).embeddings
    probes = scoring.probes_from(upload, embeddings)
    verdicts = scoring.against_example(upload, probes, image_id)
    return Results(result=scoring.best_first(embeddings, [v.similarity for v in verdicts]))


@router.post(
    "/verification/embeddings/verify",
    **takes("Compare one embedding with others", EmbeddingPairsBody),
)
@needs(Role.ENROLL, photos=1)
@on_worker
def verify_embeddings(upload: Upload) -> Results[ComparedEmbedding]:
    """Best first."""
    body = upload.embeddings(EmbeddingPairsBody)
    source, *targets = scoring.probes_from(upload, [body.source, *body.targets])
    values = scoring.against_each(upload, source, targets)
    return Results(result=scoring.best_first(body.targets, values))
