# Serves gazeproof's own repository and the projects that `gazeproof init` makes.
ARG BASE=python:3.12-slim-bookworm@sha256:34386ef0cb081344d7ec1c103ba398e6e9f64e9ab3a1509accc92a4e24a07258
FROM ${BASE}

# Debian withdraws superseded versions, so a pin would break the build. git computes no result.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && git config --system safe.directory /project \
    && useradd --uid 1000 --no-log-init gazeproof \
    && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH

WORKDIR /project
COPY requirements.lock ./
RUN --mount=type=secret,id=ca \
    if [ -s /run/secrets/ca ]; then export PIP_CERT=/run/secrets/ca; fi \
    && pip install --no-cache-dir --quiet --require-hashes --requirement requirements.lock

COPY . .
RUN sh container/install pip install --no-cache-dir --quiet \
    && sh container/fingerprint > /etc/image-fingerprint \
    && install -m 755 container/entry /usr/local/bin/entry \
    && chmod -R a+rwX /project

USER 1000:1000
ENTRYPOINT ["/usr/local/bin/entry"]
CMD ["dvc", "repro"]
