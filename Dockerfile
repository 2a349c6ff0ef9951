# Any Debian-like image with Python 3.11 to 3.14 will do.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
ENV PATH=/opt/faqmatch/bin:$PATH PIP_NO_CACHE_DIR=1 FAQMATCH_MODEL_DIR=/opt/models
WORKDIR /source
# The dependencies come first, so that a change to the code does not install them again.
COPY requirements.lock ./
RUN python3 -m venv /opt/faqmatch && pip install --quiet --only-binary :all: --no-deps --requirement requirements.lock
COPY pyproject.toml README.md ./
COPY index index
COPY src src
COPY api api
RUN pip install --quiet --no-deps . && pip uninstall --quiet --yes pip setuptools
# Hugging Face names, separated by spaces, to hold beside the default models.
ARG ENCODERS=""
ARG CROSS_ENCODERS=""
RUN python -c "from faqmatch_index.hub import locate; \
from faqmatch.kb_settings import ENGLISH_ENCODER, ENGLISH_VERIFIER, MULTILINGUAL_ENCODER, MULTILINGUAL_VERIFIER, SMALL_ENCODER; \
[locate(name, 'encoder') for name in [ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER, *'$ENCODERS'.split()]]; \
[locate(name, 'cross-encoder') for name in [ENGLISH_VERIFIER, MULTILINGUAL_VERIFIER, *'$CROSS_ENCODERS'.split()]]"

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp faqmatch \
    && install --directory --owner 10001 --group 10001 /data
COPY --from=build /opt/faqmatch /opt/faqmatch
COPY --from=build /opt/models /opt/models
ENV PATH=/opt/faqmatch/bin:$PATH \
    FAQMATCH_HOST=:: \
    FAQMATCH_DATA_DIR=/data \
    FAQMATCH_MODEL_DIR=/opt/models \
    HF_HUB_OFFLINE=1
# A number, as Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
VOLUME /data
EXPOSE 8000
# Unlike urllib, http.client ignores http_proxy, which would send the check to another machine.
HEALTHCHECK --interval=10s --start-period=10m CMD ["python", "-c", "import http.client, os; \
probe = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('FAQMATCH_PORT', 8000))); \
probe.request('GET', '/readyz'); raise SystemExit(probe.getresponse().status != 200)"]
ENTRYPOINT ["faqmatch"]
CMD ["serve"]
