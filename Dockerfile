FROM python:3.11-bookworm AS build
RUN python -m venv /opt/npubolt
ENV PATH=/opt/npubolt/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
# PyPI's torch is a CUDA build, and brings upstream's `triton`, which would overwrite triton-ascend's files.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_INDEX" torch==2.13.0+cpu
COPY . .
RUN pip install --constraint requirements.lock torch==2.13.0+cpu . && npubolt-server setup

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 libstdc++6 zlib1g \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home npubolt \
    && install --directory --owner npubolt --mode 700 /var/lib/npubolt
COPY --from=build /opt/npubolt /opt/npubolt
ENV PATH=/opt/npubolt/bin:$PATH NPUBOLT_DATA_DIR=/var/lib/npubolt
USER 10001
WORKDIR /home/npubolt
EXPOSE 8000
ENTRYPOINT ["npubolt-server"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
