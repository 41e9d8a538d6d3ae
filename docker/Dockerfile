# From the repository's root: docker build -f docker/Dockerfile -t fogline .
# For NVIDIA GPUs, add: --build-arg EXTRAS='[gpu]'. CUDA then comes from wheels, and the driver from the host.
FROM python:3.14-slim AS build
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml hatch_build.py constraints.txt README.md ./
COPY models models
COPY service service
COPY training training
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/fogline \
    && /opt/fogline/bin/pip install --constraint constraints.txt ".${EXTRAS}"

FROM python:3.14-slim
# The data folder is made here so that a volume mounted on it belongs to the user too.
RUN useradd --uid 10001 --create-home fogline \
    && install --directory --owner fogline --group fogline --mode 700 \
        /home/fogline/.local /home/fogline/.local/share /home/fogline/.local/share/fogline
COPY --from=build /opt/fogline /opt/fogline
ENV PATH=/opt/fogline/bin:$PATH
USER 10001
WORKDIR /home/fogline
EXPOSE 8000
ENTRYPOINT ["fogline"]
CMD ["serve", "--host", "0.0.0.0"]
