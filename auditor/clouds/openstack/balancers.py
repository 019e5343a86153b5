"""Octavia's load balancers. Their listeners, pools, members and monitors go with them."""

from auditor.clouds.base import Family
from auditor.clouds.links import uses
from auditor.clouds.openstack.declare import declare
from auditor.clouds.openstack.naming import controller_description
from auditor.clouds.openstack.ports import in_network
from auditor.clouds.openstack.services import LOAD_BALANCERS, Item
from auditor.clouds.openstack.view import View
from auditor.model import Resource

_SERVICE = "kube_service_"  # then CLUSTER_NAMESPACE_NAME: the balancer's name, and a tag for each Service on it


def _reuse(balancer: Item) -> str:
    """Why it is not just one cluster's, though it serves one."""
    served = {tag.split("_")[2] for tag in balancer.get("tags") or () if tag.startswith(_SERVICE)}
    name = balancer.get("name") or ""
    if name.startswith(_SERVICE):
        served.add(name.split("_")[2])
    elif served and not controller_description("load-balancer", balancer):
        return "it was made by hand and lent to a Service"
    return f"it serves several clusters: {', '.join(sorted(served))}" if len(served) > 1 else ""


def _balancer(view: View, balancer: Item) -> Resource | None:
    if balancer["provisioning_status"] == "DELETED":
        return None
    subnets = [balancer["vip_subnet_id"], *(vip["subnet_id"] for vip in balancer.get("additional_vips") or ())]
    return view.resource(
        balancer,
        state=balancer["provisioning_status"],
        mentions=[controller_description("load-balancer", balancer)],
        links=[
            in_network(view, balancer["vip_network_id"] or ""),
            *(uses("subnet", id or "") for id in subnets),
        ],
        hold=_reuse(balancer),
        usage=[(f"load-balancer/{balancer['provider']}", 1)],
    )


KINDS = (
    declare(
        "load-balancer",
        LOAD_BALANCERS,
        _balancer,
        delete=lambda api, balancer: api.delete(LOAD_BALANCERS, balancer.id, cascade="true"),
        failed_state="ERROR",
        family=Family.BALANCER,
        uses=("network", "subnet", "port"),
    ),
)
