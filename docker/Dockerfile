# From the repository's root:
#   docker build -f docker/Dockerfile --target TARGET -t ct2serve:TARGET .
# The targets are cpu (the default), cuda12, cuda11, cuda10.2 and convert. See docs/how-to/deploy.md.
#
# A builder other than BuildKit runs every stage that stands before its target. The images therefore
# stand in the order of what they need, with cuda10.2 and its wheel last, and no instruction needs
# BuildKit.

# Bookworm, because CTranslate2 2.24 needs Python 3.11 or older, and neither it nor 3.24 loads on
# the glibc of later releases. No NVIDIA base is needed: the host lends the driver.
ARG BASE_IMAGE=debian:bookworm-slim
# Used by cuda10.2 alone. Any image with micromamba on its PATH serves.
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.3.3


FROM ${BASE_IMAGE} AS system
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates libgomp1 python3 tini \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 ct2serve \
 && useradd --uid 10001 --gid 10001 --home-dir /tmp --no-create-home ct2serve \
 && install -d -o 10001 -g 10001 /data/models /data/state /data/cuda-cache


# --- What the images share. Libraries come before code, so a code change rebuilds little. ---

FROM system AS builder
# For a package mirror, set both.
ARG PIP_INDEX_URL
ARG UV_DEFAULT_INDEX
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-venv \
 && python3 -m venv /opt/uv \
 && /opt/uv/bin/pip install --no-cache-dir 'uv>=0.8' \
 && python3 -m venv --without-pip /opt/ct2serve
ENV PATH=/opt/uv/bin:$PATH VIRTUAL_ENV=/opt/ct2serve UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 \
    LIBRARIES="-c constraints.txt -r pyproject.toml --extra parquet --extra pyonmttok"
WORKDIR /src
COPY pyproject.toml constraints.txt ct2serve/bundle/image-release.txt ./

FROM builder AS code
ARG UV_DEFAULT_INDEX
COPY . .
RUN uv pip install --no-deps --prefix /code .

# Paths in /data/models.yaml are relative to it, as they are outside.
FROM system AS command
ENV PATH=/opt/ct2serve/bin:$PATH HOME=/tmp LANG=C.UTF-8 PYTHONUNBUFFERED=1
WORKDIR /data
USER 10001:10001
# As process 1, Python would miss a SIGTERM that came while it started, and would leave a zombie for
# each child of a worker that died. With -s, tini also works under `docker run --init`.
ENTRYPOINT ["tini", "-s", "--", "ct2serve"]

FROM command AS server
EXPOSE 8000
# http.client, because urllib would send the request to the container's HTTP_PROXY.
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
  CMD ["python3", "-I", "-S", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["serve", "--host", "0.0.0.0"]

FROM server AS gpu-server
# NVIDIA_REQUIRE_CUDA is left out. With it, an old driver would stop the container from starting,
# and so stop ct2serve from naming the image that suits that driver.
# The library path is where some Kubernetes device plugins mount the driver.
# For a card that the runtime holds no machine code for, such as an H100, the driver compiles the
# kernels at the first load. A volume at CUDA_CACHE_PATH keeps the result for later containers.
ENV CT2SERVE_DEVICE=cuda \
    CUDA_CACHE_PATH=/data/cuda-cache \
    CUDA_CACHE_MAXSIZE=4294967296 \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64
VOLUME /data/cuda-cache

FROM gpu-server AS older-gpu-server
# Without memory pools, CTranslate2 2 and 3 need this to outlive a shortage of memory at full speed.
# ct2serve/core/engine/allocator.py has the reason.
ENV GLIBC_TUNABLES=glibc.malloc.tcache_count=0


# --- cpu ---

FROM builder AS cpu-libraries
ARG UV_DEFAULT_INDEX
RUN uv pip install $LIBRARIES -c image-release.txt

FROM server AS cpu
ENV CT2SERVE_DEVICE=cpu
COPY --from=cpu-libraries /opt/ct2serve /opt/ct2serve
COPY --from=code /code /opt/ct2serve


# --- convert ---

FROM builder AS convert-libraries
ARG UV_DEFAULT_INDEX
# Where uv finds a CPU build of torch. The usual one brings gigabytes of CUDA, all unused here.
ARG TORCH_FROM=--torch-backend=cpu
RUN uv pip install $LIBRARIES -c image-release.txt --extra convert $TORCH_FROM

FROM convert-libraries AS toolchains
ARG UV_DEFAULT_INDEX
COPY --from=code /code /opt/ct2serve
RUN CT2SERVE_CACHE=/opt/ct2serve-cache /opt/ct2serve/bin/ct2serve toolchain prepare \
      --runtime cuda10.2 --runtime cuda11 --runtime cuda12

FROM command AS convert
# torch asks for a user name, which the number in `--user $(id -u)` does not have.
ENV CT2SERVE_CACHE=/opt/ct2serve-cache USER=ct2serve
COPY --from=convert-libraries /opt/ct2serve /opt/ct2serve
COPY --from=toolchains /opt/ct2serve-cache /opt/ct2serve-cache
COPY --from=code /code /opt/ct2serve
CMD ["convert", "--config", "models.yaml"]


# --- cuda12 ---

FROM builder AS cuda12-libraries
ARG UV_DEFAULT_INDEX
RUN uv pip install $LIBRARIES -c image-release.txt --extra cuda12

FROM gpu-server AS cuda12
COPY --from=cuda12-libraries /opt/ct2serve /opt/ct2serve
COPY --from=code /code /opt/ct2serve


# --- cuda11 ---

FROM builder AS cuda11-libraries
ARG UV_DEFAULT_INDEX
RUN uv pip install $LIBRARIES --extra cuda11

FROM older-gpu-server AS cuda11
COPY --from=cuda11-libraries /opt/ct2serve /opt/ct2serve
COPY --from=code /code /opt/ct2serve


# --- cuda10.2 ---

FROM builder AS cuda10.2-libraries
ARG UV_DEFAULT_INDEX
COPY docker/check_wheel.py ./
COPY docker/wheel/ wheel/
RUN python3 check_wheel.py folder wheel \
 && uv pip install $LIBRARIES wheel/*.whl \
 && mkdir /own-libraries \
 && find wheel -maxdepth 1 -name '*.so*' -exec cp -P {} /own-libraries \;

# pip has no cuBLAS 10. conda-forge's package holds NVIDIA's run-time libraries and no compiler.
FROM ${MICROMAMBA_IMAGE} AS cuda10.2-toolkit
USER root
RUN CONDA_OVERRIDE_CUDA=10.2 micromamba create --yes --quiet --prefix /toolkit --no-deps \
      --root-prefix /tmp/mamba --override-channels --channel conda-forge cudatoolkit=10.2.89 \
 && mkdir /cuda \
 && cp -P /toolkit/lib/libcublas*.so.* /toolkit/lib/libcudart.so.* /cuda \
 && find /tmp/mamba/pkgs -path '*/cudatoolkit-*/info/licenses' -exec cp -r {} /cuda \; \
 && rm -rf /toolkit /tmp/mamba

FROM older-gpu-server AS cuda10.2
COPY --from=cuda10.2-libraries /opt/ct2serve /opt/ct2serve
COPY --from=cuda10.2-libraries /own-libraries /opt/cuda10.2
COPY --from=cuda10.2-toolkit /cuda /opt/cuda10.2
COPY --from=code /code /opt/ct2serve
ENV LD_LIBRARY_PATH=/opt/cuda10.2:$LD_LIBRARY_PATH
COPY docker/check_wheel.py /opt/ct2serve/
RUN python3 /opt/ct2serve/check_wheel.py installed


# --- The default target. ---

FROM cpu
