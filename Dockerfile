FROM python:3.11-slim-bookworm AS build

# `cpu`, or `cuda` for torch's default Linux build, which brings its own CUDA libraries.
ARG DEVICE=cpu
# `minilm` adds the transformer encoder.
ARG EXTRAS=
# Where torch's CPU build comes from.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/unbraid/bin:$PATH
WORKDIR /source
COPY constraints.txt ./
RUN python -m venv /opt/unbraid \
    && case "$DEVICE" in \
        cpu) pip install --constraint constraints.txt --index-url "$TORCH_INDEX" torch ;; \
        cuda) pip install --constraint constraints.txt torch ;; \
        *) echo "DEVICE must be cpu or cuda, not $DEVICE" >&2; exit 1 ;; \
    esac
COPY pyproject.toml README.md LICENSE NOTICE ./
COPY unbraid unbraid
RUN pip install --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"
# The image holds the default encoder's base, so a container fetches nothing.
RUN python -c "import shutil; from unbraid.core.engine.base_model import find_base; \
shutil.copytree(find_base(), '/opt/unbraid/base', copy_function=shutil.copyfile)"


FROM python:3.11-slim-bookworm

# With no REDIS_URL, `unbraid run` starts this server for itself.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data unbraid \
    && install --directory --owner unbraid --group unbraid --mode 700 /data
COPY --from=build /opt/unbraid /opt/unbraid

ENV PATH=/opt/unbraid/bin:$PATH UNBRAID_DATA_DIR=/data UNBRAID_MULTILINGUAL=/opt/unbraid/base
USER 10001:10001
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["python", "-c", \
    "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('UNBRAID_HTTP_PORT') or 9477)); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["unbraid"]
CMD ["run"]
