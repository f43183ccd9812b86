ARG BASE=python:3.13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY model model
RUN python3 -m venv /opt/faceodds \
    && /opt/faceodds/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres,video]"
# The build fails without the sface weights, unless MODEL is builtin.
ARG MODEL=sface
# A mirror of the Hugging Face hub, if you use one.
ARG HF_ENDPOINT=https://huggingface.co
RUN [ "$MODEL" = builtin ] || /opt/faceodds/bin/faceodds weights /opt/faceodds/hub/assets/faceodds

FROM ${BASE}
RUN useradd --uid 10001 --no-create-home --home-dir /data faceodds \
    && install -d -o faceodds -g faceodds -m 700 /data
COPY --from=build /opt/faceodds /opt/faceodds
COPY deploy/healthcheck.py /opt/healthcheck.py
# The weights lie where a download would be cached, and none is ever tried.
ENV PATH=/opt/faceodds/bin:$PATH \
    HF_HOME=/opt/faceodds/hub \
    HF_HUB_OFFLINE=1 \
    FACEODDS_HOST=0.0.0.0 \
    FACEODDS_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s CMD ["python3", "/opt/healthcheck.py"]
ENTRYPOINT ["faceodds"]
CMD ["serve"]
