"""Config, rules and a cluster list give the same collection however they were saved."""

import pytest

from tests.support.memory_cloud import DEAD, LIVE, small_cluster

FILES = {
    "config.yaml": """\
# Für das Team
accounts:
  - {name: ci, cloud: memory, id: "1", collect: true}
clusters:
  match: ["DEAD-*", "live-*"]
  grace: 0s
  alive:
    - file: geprüft.csv
rules: [default, own.yaml]
""",
    "own.yaml": """\
rules:
  - name: keep-zoës
    action: keep
    match:
      tags:
        owner: Zoë
""",
    "geprüft.csv": f"Übersicht;\n;\nOwner;Infra ID\nZoë; {LIVE.upper()} \n",
}
WAYS = {
    "utf-8": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "stray spaces and empty rows": lambda text: text.replace("\n", " \t\n\n").encode(),
    "decomposed accents": lambda text: text.replace("ë", "e\u0308").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_same_things_stay(product, cloud, way):
    staying = small_cluster(cloud, LIVE) | {cloud.add("volume", "hers", owner=DEAD, tags={"owner": "Zoë"})}
    small_cluster(cloud, DEAD)
    for name, text in FILES.items():
        (product.dir / name).write_bytes(WAYS[way](text))
    assert product.collect().complete
    assert set(cloud.things) == staying
