FROM python:3.11-bookworm AS build
RUN python -m venv /opt/npubolt
ENV PATH=/opt/npubolt/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
ARG NPUBOLT_TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY . .
ENV PIP_CONSTRAINT=/src/requirements.lock
RUN pip install . && npubolt-server setup && python -c 'import torch'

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
