# From the repository's root: docker build -f docker/Dockerfile -t fogline .
# For NVIDIA GPUs, add: --build-arg EXTRAS='[gpu]'
FROM python:3.12-slim AS build
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY models models
COPY service service
COPY training training
RUN python -m venv /opt/fogline \
    && /opt/fogline/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home fogline
COPY --from=build /opt/fogline /opt/fogline
ENV PATH=/opt/fogline/bin:$PATH
USER 10001
WORKDIR /home/fogline
EXPOSE 8000
ENTRYPOINT ["fogline"]
CMD ["serve", "--host", "0.0.0.0"]
