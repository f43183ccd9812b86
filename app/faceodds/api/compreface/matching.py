"""The routes that recognize, verify and detect."""

from uuid import UUID

from fastapi import Request, Response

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
    answer,
    takes,
)
from faceodds.api.guard import needs
from faceodds.records import Role

router = CompreFaceRouter("")


@router.post(
    "/recognition/recognize",
    response_model=Results[RecognizedFace],
    **takes("Find out who is in an image", ("file",), *FACE_OPTIONS, "prediction_count"),
)
@needs(Role.IDENTIFY, photos=1)
async def recognize(request: Request) -> Response:
    """A stranger gets the nearest subjects too: go by `similarity`."""

    def work(upload: Upload) -> Results[RecognizedFace]:
        seen, count = ImageFaces(upload), upload.options.prediction_count
        nearest = scoring.nearest_subjects(upload, seen.probes(mirror=False), count)
        faces = [
            RecognizedFace(**face, subjects=subjects)
            for face, subjects in zip(seen.described(), nearest, strict=True)
        ]
        return Results(result=faces, plugins_versions=seen.versions())

    return await answer(request, work)


@router.post(
    "/recognition/faces/{image_id}/verify",
    response_model=Results[VerifiedFace],
    **takes("Check an image's faces against one example", ("file",), *FACE_OPTIONS),
)
@needs(Role.IDENTIFY, photos=1)
async def verify_example(request: Request, image_id: UUID) -> Response:
    """`subject` is the example's owner, whatever the `similarity`."""

    def work(upload: Upload) -> Results[VerifiedFace]:
        seen = ImageFaces(upload)
        verdicts = scoring.against_example(upload, seen.probes(mirror=True), image_id)
        faces = [
            VerifiedFace(**face, **vars(verdict))
            for face, verdict in zip(seen.described(), verdicts, strict=True)
        ]
        return Results(result=faces, plugins_versions=seen.versions())

    return await answer(request, work)


@router.post(
    "/detection/detect",
    response_model=Results[FoundFace],
    **takes("Find the faces in an image", ("file",), *FACE_OPTIONS),
)
@needs(Role.IDENTIFY, photos=1)
async def detect(request: Request) -> Response:
    """Largest first. An image with no face is an error, with the code 28."""

    def work(upload: Upload) -> Results[FoundFace]:
        seen = ImageFaces(upload)
        faces = [FoundFace(**face) for face in seen.described()]
        return Results(result=faces, plugins_versions=seen.versions())

    return await answer(request, work)


@router.post(
    "/verification/verify",
    response_model=Results[FacePairs],
    **takes("Compare one face with an image's", ("source_image", "target_image"), *FACE_OPTIONS),
)
@needs(Role.IDENTIFY, photos=2)
async def verify(request: Request) -> Response:
    """`face_matches` holds every face of the target, matching or not."""

    def work(upload: Upload) -> Results[FacePairs]:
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

    return await answer(request, work)


@router.post(
    "/recognition/embeddings/recognize",
    response_model=Results[RecognizedEmbedding],
    **takes("Find out whose embeddings these are", EmbeddingsBody, "prediction_count"),
)
@needs(Role.ENROLL, photos=1)
async def recognize_embeddings(request: Request) -> Response:
    """In the order sent."""

    def work(upload: Upload) -> Results[RecognizedEmbedding]:
        embeddings = upload.embeddings(EmbeddingsBody).embeddings
        probes = scoring.probes_from(upload, embeddings)
        nearest = scoring.nearest_subjects(upload, probes, upload.options.prediction_count)
        return Results(
            result=[
                RecognizedEmbedding(embedding=embedding, similarities=subjects)
                for embedding, subjects in zip(embeddings, nearest, strict=True)
            ]
        )

    return await answer(request, work)


@router.post(
    "/recognition/embeddings/faces/{image_id}/verify",
    response_model=Results[ComparedEmbedding],
    **takes("Check embeddings against one example", EmbeddingsBody),
)
@needs(Role.ENROLL, photos=1)
async def verify_embeddings_with_example(request: Request, image_id: UUID) -> Response:
    """Best first."""

    def work(upload: Upload) -> Results[ComparedEmbedding]:
        embeddings = upload.embeddings(EmbeddingsBody).embeddings
        probes = scoring.probes_from(upload, embeddings)
        verdicts = scoring.against_example(upload, probes, image_id)
        return Results(result=scoring.best_first(embeddings, [v.similarity for v in verdicts]))

    return await answer(request, work)


@router.post(
    "/verification/embeddings/verify",
    response_model=Results[ComparedEmbedding],
    **takes("Compare one embedding with others", EmbeddingPairsBody),
)
@needs(Role.ENROLL, photos=1)
async def verify_embeddings(request: Request) -> Response:
    """Best first."""

    def work(upload: Upload) -> Results[ComparedEmbedding]:
        body = upload.embeddings(EmbeddingPairsBody)
        source, *targets = scoring.probes_from(upload, [body.source, *body.targets])
        values = scoring.against_each(upload, source, targets)
        return Results(result=scoring.best_first(body.targets, values))

    return await answer(request, work)
