"""Nova: servers, server groups and key pairs."""

from auditor.clouds.base import Family, Role
from auditor.clouds.errors import Unavailable
from auditor.clouds.links import has_part, inside, used_by, uses
from auditor.clouds.openstack.declare import declare
from auditor.clouds.openstack.services import KEY_PAIRS, PORTS, SERVER_GROUPS, SERVERS, Item
from auditor.clouds.openstack.view import View
from auditor.model import Flag, Resource


def _server(view: View, server: Item) -> Resource | None:
    if server["status"] == "DELETED":
        return None
    if "name" not in server:
        view.listing.partial(Unavailable(f"server {server['id']} is in a Nova cell that does not answer"))
        return None
    flavor, volumes = server["flavor"], server.get("os-extended-volumes:volumes_attached") or ()
    ports = view.related(PORTS, "device_id").get(server["id"], ())
    return view.resource(
        server,
        links=[
            *(inside("network", port["network_id"]) for port in ports),
            *(uses("security-group", id) for port in ports for id in port.get("security_groups") or ()),
            *((has_part if one.get("delete_on_termination") else uses)("volume", one["id"]) for one in volumes),
            uses("image", (server.get("image") or {}).get("id", "")),
        ],
        flags=[Flag.PROTECTED] if server.get("locked") else [],
        usage=[(f"vcpu/{flavor['original_name']}", flavor["vcpus"])] if "vcpus" in flavor else None,
        data={"vcpus": flavor.get("vcpus", 0), "ram_mb": flavor.get("ram", 0)},
    )


def _server_group(view: View, group: Item) -> Resource:
    return view.resource(group, links=[used_by("server", member) for member in group["members"]])


def _key_pair(view: View, entry: Item) -> Resource:
    pair = entry["keypair"]
    return view.listing.resource(
        pair["name"], name=pair["name"], uid=pair["fingerprint"], hold="a key pair belongs to a user, not the project"
    )


KINDS = (
    declare(
        "server",
        SERVERS,
        _server,
        family=Family.COMPUTE,
        role=Role.MACHINE,
        uses=("network", "port", "trunk", "security-group", "volume", "image", "server-group"),
    ),
    declare("server-group", SERVER_GROUPS, _server_group, family=Family.MACHINE_GROUP, taggable=False, free=True),
    declare("key-pair", KEY_PAIRS, _key_pair, family=Family.IDENTITY, taggable=False, free=True),
)
