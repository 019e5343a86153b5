from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
CRON = ROOT / "cron"
PROGRAMS = ROOT / ".beds/deploy/bin"  # make test-deploy installs them


def documents(name):
    return list(YAML(typ="safe").load_all(CRON / name))
