# Build from the repository's root: docker build --file docker/Dockerfile .

FROM python:3.11-slim AS build
WORKDIR /src
COPY pyproject.toml requirements.txt README.md ./
COPY challenge challenge
COPY evaluator evaluator
RUN python -m venv /opt/sideband
RUN /opt/sideband/bin/pip install --no-cache-dir --constraint requirements.txt ".[postgres,s3,root]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home sideband && install -d -o sideband -m 700 /data
COPY --from=build /opt/sideband /opt/sideband
ENV PATH=/opt/sideband/bin:$PATH PYTHONUNBUFFERED=1 SIDEBAND_HOME=/data
USER 10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["sideband-server"]
CMD ["serve", "--host", "0.0.0.0"]
