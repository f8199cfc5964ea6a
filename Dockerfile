FROM python:3.11-slim-bookworm AS build
# PyTorch's own index of CPU builds, which spares several GB of CUDA libraries.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/saliency
WORKDIR /source
COPY requirements.txt ./
RUN /opt/saliency/bin/pip install --no-deps --index-url "$TORCH_INDEX" -c requirements.txt \
        torch torchvision \
    && grep -vE '^(nvidia-|cuda-|triton)' requirements.txt > without-cuda.txt \
    && /opt/saliency/bin/pip install --no-deps -r without-cuda.txt
COPY . .
RUN /opt/saliency/bin/pip install --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/saliency /opt/saliency
RUN useradd --uid 10001 --home-dir /data saliency && install -d -o saliency -m 700 /data
USER saliency
ENV PATH=/opt/saliency/bin:$PATH \
    SALIENCY_DATA_DIR=/data \
    SALIENCY_PUBLIC_URL=http://localhost:8000
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["saliency-web"]
CMD ["serve", "--host", "0.0.0.0", "--no-link"]
