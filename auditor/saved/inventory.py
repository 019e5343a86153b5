"""`inventory.json.gz`: a scan, with the time and the history that it was judged by."""

import gzip
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from auditor.clouds import cloud_names, get_cloud
from auditor.errors import InputError
from auditor.files import replacing
from auditor.model import History, Inventory
from auditor.saved.envelope import read_saved

INVENTORY_FILE = "inventory.json.gz"
FORMAT = "leak-auditor inventory"
VERSION = 1


@dataclass(frozen=True)
class SavedInventory:
    format: str
    version: int
    judged: datetime
    inventory: Inventory
    history: History


_SHAPE = TypeAdapter(SavedInventory)


def write_inventory(folder: Path, inventory: Inventory, history: History, judged: datetime) -> None:
    saved = SavedInventory(FORMAT, VERSION, judged, inventory, history)
    derived = {"inventory": {"resources": {"__all__": {"key"}}}}
    content = _SHAPE.dump_json(saved, exclude_defaults=True, exclude=derived)
    with replacing(folder / INVENTORY_FILE) as draft:
        draft.write_bytes(gzip.compress(content, compresslevel=3))


def read_inventory(path: Path) -> SavedInventory:
    """`path` may be the file or its folder."""
    path = path / INVENTORY_FILE if path.is_dir() else path
    saved = read_saved(path, FORMAT, VERSION, _SHAPE)
    inventory = saved.inventory
    kinds = {one.name: get_cloud(one.cloud).kind for one in inventory.accounts if one.cloud in cloud_names()}
    used = {(one.account, one.kind) for one in inventory.resources} | {
        (gap.account, gap.kind) for gap in inventory.gaps
    }
    for account, kind in sorted(used | {(one.name, "") for one in inventory.accounts}):
        if account not in kinds or (kind and kind not in kinds[account]):
            raise InputError(f"{path}: this leak-auditor does not know {kind or 'the cloud'} of account '{account}'")
    return saved
