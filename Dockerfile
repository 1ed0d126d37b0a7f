FROM python:3.11-slim

# torch only converts models, so its CPU build is enough even on a machine with a GPU.
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu
# The GPU profile adds CUDA's matrix library here.
ARG EXTRA_PACKAGES=""
ENV PIP_NO_CACHE_DIR=1 \
    HAYSTACK_DATA_DIR=/data \
    HAYSTACK_CACHE_DIR=/cache \
    HF_HOME=/cache/hub \
    LD_LIBRARY_PATH=/usr/local/lib/python3.11/site-packages/nvidia/cublas/lib

COPY requirements.lock /source/
RUN pip install --no-deps --index-url "$TORCH_CPU_INDEX" "$(grep '^torch==' /source/requirements.lock)" \
    && pip install --requirement /source/requirements.lock $EXTRA_PACKAGES
COPY . /source
RUN pip install --no-deps /source \
    && useradd --uid 10001 --create-home haystack \
    && install --directory --owner haystack --mode 700 /data /cache

USER haystack
VOLUME /data /cache
EXPOSE 8000
ENTRYPOINT ["haystack"]
CMD ["serve", "--host", "0.0.0.0"]
