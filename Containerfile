ARG BASE=python:3.12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY requirements.txt pyproject.toml README.md ./
COPY rules rules
COPY auditor auditor
RUN python -m venv /opt/leak-auditor && /opt/leak-auditor/bin/pip install --no-cache-dir -c requirements.txt .

FROM ${BASE}
COPY --from=build /opt/leak-auditor /opt/leak-auditor
# OpenShift runs a container under an arbitrary UID, always in group 0.
RUN install -d -o 1001 -g 0 -m 0770 /var/lib/leak-auditor
ENV PATH=/opt/leak-auditor/bin:$PATH HOME=/var/lib/leak-auditor PYTHONUNBUFFERED=1
WORKDIR /var/lib/leak-auditor
USER 1001:0
ENTRYPOINT ["leak-auditor"]
CMD ["--help"]
