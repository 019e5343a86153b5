"""Lists custom resources through the Kubernetes API, page by page."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kubernetes import client, config

from auditor.config.sources import Kubernetes
from auditor.model import ClusterName
from auditor.sources.entries import Misread
from auditor.sources.objects import clusters_of, dig
from auditor.sources.question import MAX_API_BYTES, Question, SourceError
from auditor.sources.web import explained, read_body, show_status

PAGE_SIZE = 250
_ADVICE = {
    401: "the credentials were refused",
    403: "it needs the right to list them",
    404: "this cluster does not have them; check the context",
    410: "the list changed too much between two pages",
}


@dataclass(frozen=True)
class CustomResource:
    group: str
    version: str
    kind: str

    @property
    def plural(self) -> str:
        return f"{self.kind.lower()}s"


def read_clusters(settings: Kubernetes | None, question: Question, *resources: CustomResource) -> list[ClusterName]:
    assert settings
    entries = []
    with client.ApiClient(_configuration(settings)) as connection, explained(question):
        lister = _Lister(client.CustomObjectsApi(connection), question)
        for resource in resources:
            for namespace in settings.namespaces or ("",):
                for item in lister.items(resource, namespace):
                    try:
                        entries += clusters_of(resource.kind, item)
                    except Misread as fault:
                        name = f"{dig(item, 'metadata', 'namespace')}/{dig(item, 'metadata', 'name')}"
                        raise SourceError(f"{name}: {fault.cause}") from None
    return entries


def _configuration(settings: Kubernetes) -> Any:
    configuration = client.Configuration()
    configuration.retries = 2
    named = str(settings.kubeconfig or os.environ.get("KUBECONFIG", ""))
    if not named and not settings.context and os.environ.get("KUBERNETES_SERVICE_HOST"):
        try:
            config.load_incluster_config(configuration)  # type: ignore[no-untyped-call]
        except config.ConfigException as error:
            raise SourceError(f"the pod's service account cannot be used: {error}") from None
        return configuration
    path = named or str(Path.home() / ".kube/config")
    if not any(os.path.exists(one) for one in path.split(os.pathsep)):
        raise SourceError(f"{path}: no such kubeconfig")
    try:
        config.load_kube_config(path, settings.context or None, configuration)  # type: ignore[no-untyped-call]
    except Exception:
        # The library's messages quote the file, which holds credentials.
        context = f"the context '{settings.context}'" if settings.context else "a current context"
        raise SourceError(f"{path}: not a readable kubeconfig with {context}") from None
    return configuration


class _Lister:
    def __init__(self, api: Any, question: Question) -> None:
        self._api, self._question = api, question
        self._bytes = 0

    def items(self, resource: CustomResource, namespace: str) -> Iterator[Any]:
        tokens: set[str] = set()
        token = None
        while True:
            page = self._page(resource, namespace, token)
            yield from page["items"]
            if not (token := dig(page, "metadata", "continue")):
                return
            if token in tokens:
                raise SourceError(f"the pages of {resource.plural} go round in a circle")
            tokens.add(token)

    def _page(self, resource: CustomResource, namespace: str, token: str | None) -> Any:
        call = self._api.list_namespaced_custom_object if namespace else self._api.list_cluster_custom_object
        try:
            response = call(
                resource.group,
                resource.version,
                *([namespace] if namespace else []),
                resource.plural,
                limit=PAGE_SIZE,
                _continue=token,
                _preload_content=False,
                _request_timeout=(self._question.time_left(),) * 2,
            )
        except client.ApiException as error:
            if not error.status:
                raise OSError from error
            cause = f"{show_status(error.status)}: {_ADVICE.get(error.status, '')}".rstrip(": ")
            raise SourceError(f"listing {resource.plural}.{resource.group} gave {cause}") from None
        with response:
            content = read_body(response, self._question, MAX_API_BYTES)
        self._bytes += len(content)
        if self._bytes > MAX_API_BYTES:
            raise SourceError(f"the pages are larger than the limit of {MAX_API_BYTES // 2**20} MiB")
        try:
            page = json.loads(content)
        except (ValueError, RecursionError):
            raise SourceError(f"the list of {resource.plural} is not valid JSON, or is cut short") from None
        if dig(page, "kind") != f"{resource.kind}List" or not isinstance(page.get("items"), list):
            raise SourceError(f"the answer is not a list of {resource.plural}")
        return page
