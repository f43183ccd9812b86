ARG BASE=python:3.13-slim
# sface, whose weights are fetched now, or builtin, which has none.
ARG MODEL=sface

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY model model
RUN python3 -m venv /opt/faceodds \
    && /opt/faceodds/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres]"

FROM build AS weights
# A mirror of the Hugging Face hub, if you use one.
ARG HF_ENDPOINT=https://huggingface.co
RUN /opt/faceodds/bin/faceodds weights /opt/weights

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --no-create-home --home-dir /data faceodds \
    && install -d -o faceodds -g faceodds -m 700 /data
COPY --from=build /opt/faceodds /opt/faceodds
ENV PATH=/opt/faceodds/bin:$PATH \
    FACEODDS_HOST=0.0.0.0 \
    FACEODDS_DATA_DIR=/data

FROM runtime AS with-sface
COPY --from=weights /opt/weights /opt/weights
ENV FACEODDS_WEIGHTS_DIR=/opt/weights

FROM runtime AS with-builtin
ENV HF_HUB_OFFLINE=1

# hadolint ignore=DL3006
FROM with-${MODEL}
COPY deploy/healthcheck.py /opt/healthcheck.py
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s CMD ["python3", "/opt/healthcheck.py"]
ENTRYPOINT ["faceodds"]
CMD ["serve"]
