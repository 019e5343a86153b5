"""The manual's walk from an audit to nightly collection, with the page's own settings and rules."""

import json
import re
from pathlib import Path

from auditor.config.loading import load_config
from auditor.config.yamlfile import parse_document

PAGE = Path(__file__).parents[2] / "docs/operating.md"
DEAD, LIVE = "ci-op-aaaaa-ddddd", "ci-op-bbbbb-lllll"


def block(holding):
    (text,) = [one for one in re.findall(r"```yaml\n(.*?)```", PAGE.read_text(), re.DOTALL) if holding in one]
    return parse_document(text, PAGE).data


def test_the_walk_ends_in_a_collection(product, cloud, cli, monkeypatch):
    def configure(*blocks, collect):
        sections = {key: value for one in blocks for key, value in block(one).items()}
        product.config.write_text(json.dumps({"accounts": [cloud.entry(collect=collect)], **sections}))

    cloud.add("volume", "vol-1", owner=DEAD)
    cloud.add("volume", "vol-2", owner=LIVE)
    (product.dir / "live.txt").write_text(LIVE)
    configure("grace:", "webhook:", collect=False)
    product.runtime.advance(days=-1)
    product.audit()
    assert product.row("vol-1")["verdict"] == "suspect"
    with monkeypatch.context() as environment:
        environment.setenv("SLACK_WEBHOOK", "http://127.0.0.1:1/never-called")
        assert cli("check").status == 0
    assert cli("audit", "--out", product.out).status == 0 and not cloud.writes()
    assert (product.row("vol-1")["verdict"], product.row("vol-1")["action"]) == ("dead", "report")
    assert "would be deleted" in cli("audit").stdout
    configure("grace:", "metrics:", collect=True)
    assert cli("collect", "--oldest", "1", "--yes").status == 0 and list(cloud.things) == ["vol-2"]
    assert list(load_config(product.config).settings.schedule.jobs) == ["collect", "digest"]
    assert (product.dir / "reports/metrics.prom").exists()


def test_its_rules_example_passes(product, cli):
    (product.dir / "mine.yaml").write_text(json.dumps(block("examples:")))
    assert cli("rules", "test", "mine.yaml").stdout.endswith("1 example, 0 failed.\n")
