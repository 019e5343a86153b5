"""Faster reading of replies: botocore's own parsers spend most of a large scan on times and on absent members."""

from datetime import datetime
from functools import lru_cache
from typing import Any

from botocore import parsers, utils

_SPECIAL = frozenset({"location", "eventheader", "xmlAttribute", "flattened"})


def _parse_time(value: Any) -> Any:
    if isinstance(value, str) and value.endswith("Z"):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    return utils.parse_timestamp(value)


@lru_cache(maxsize=2048)
def _plain_members(shape: Any) -> dict[str, tuple[str, Any]] | None:
    """By XML name; None for a structure that needs more than one element for each member."""
    members = shape.members.items()
    if (
        shape.metadata.get("exception")
        or shape.is_tagged_union
        or any(_SPECIAL & m.serialization.keys() for _, m in members)
    ):
        return None
    return {member.serialization.get("name", name): (name, member) for name, member in members}


class _Ec2Parser(parsers.EC2QueryParser):  # type: ignore[misc]
    def _handle_structure(self, shape: Any, node: Any) -> Any:
        """Goes by the elements that are there, and leaves anything unusual to botocore."""
        members = _plain_members(shape)
        children = {child.tag.rpartition("}")[2]: child for child in node}
        if members is None or len(children) != len(node):
            return super()._handle_structure(shape, node)
        known = ((members[tag], child) for tag, child in children.items() if tag in members)
        return {name: self._parse_shape(member, child) for (name, member), child in known}


class Parsers(parsers.ResponseParserFactory):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.set_parser_defaults(timestamp_parser=_parse_time)

    def create_parser(self, protocol_name: str) -> Any:
        return (
            _Ec2Parser(timestamp_parser=_parse_time) if protocol_name == "ec2" else super().create_parser(protocol_name)
        )
