"""The guards that look at one resource. They run after the rules, and nothing lifts them."""

from collections.abc import Callable

from auditor.clouds import get_cloud
from auditor.clouds.base import Role
from auditor.graph import kind_of
from auditor.model import GLOBAL, Evidence, Flag, LinkType, Resource
from auditor.policy.scene import GapsByKind, Hold, Scene

Guard = Callable[[Scene, Resource], Hold | None]


def not_dead(scene: Scene, resource: Resource) -> Hold | None:
    verdict = scene.not_dead(resource)
    if verdict is None:
        return None
    attribution = scene.ownership.of(resource)
    tie = "contested by" if attribution.contested else "belongs to" if attribution.claims else "shared with"
    return Hold(f"{tie} {verdict.infra_id}, which is {verdict.state}: {verdict.reason}")


def ambiguous(scene: Scene, resource: Resource) -> Hold | None:
    attribution = scene.ownership.of(resource)
    if attribution.evidence is Evidence.WEAK and attribution.contested:
        return Hold(f"contested: its name fits {' and '.join(attribution.clusters[:3])} alike")
    return None


def unreadable_tags(scene: Scene, resource: Resource) -> Hold | None:
    return Hold(f"its tags could not be read: {resource.tags_error}") if resource.tags_error else None


def default_network(scene: Scene, resource: Resource) -> Hold | None:
    held = Flag.DEFAULT in resource.flags and not scene.graph.is_part(resource)
    return Hold("it is the provider's default networking") if held else None


def foreign(scene: Scene, resource: Resource) -> Hold | None:
    return Hold("it is another account's") if Flag.FOREIGN in resource.flags else None


def protected(scene: Scene, resource: Resource) -> Hold | None:
    if Flag.PROTECTED not in resource.flags:
        return None
    by_controller = kind_of(resource).controller_protects
    return None if by_controller and by_controller(resource) else Hold("it has deletion protection on")


def stranger(scene: Scene, resource: Resource) -> Hold | None:
    if scene.ownership.is_stranger(resource):
        return Hold("it is a stranger: a machine that no tag or name ties to a cluster, or another service's interface")
    return None


def managed(scene: Scene, resource: Resource) -> Hold | None:
    return Hold(resource.hold) if resource.hold else None


def out_of_region(scene: Scene, resource: Resource) -> Hold | None:
    covered = scene.graph.accounts[resource.account].covers(resource.region)
    return None if covered else Hold(f"{resource.region} is not among the account's regions")


def unlisted_kind(scene: Scene, resource: Resource) -> Hold | None:
    gap = _gap_near(scene.unlisted_users, resource)
    return Hold(f"{gap}, and one may be using it") if gap else None


def sole_proof(scene: Scene, resource: Resource) -> Hold | None:
    gap = _gap_near(scene.unlisted_derivatives, resource)
    return Hold(f"{gap}, and this may be all that ties one to its cluster") if gap else None


def _gap_near(gaps: GapsByKind, resource: Resource, kind: str = "") -> str:
    for gap in gaps.get((resource.account, kind or resource.kind), ()):
        if gap.region == resource.region or GLOBAL in (gap.region, resource.region):
            return f"{gap.kind or gap.account} could not be listed in {gap.region}"
    return ""


def unseen_keep(scene: Scene, resource: Resource) -> Hold | None:
    reasons = (scene.unseen_keeps.get(infra_id) for infra_id in scene.ownership.of(resource).clusters)
    return next((Hold(f"{reason}, which covers a whole cluster") for reason in reasons if reason), None)


def unknown_user(scene: Scene, resource: Resource) -> Hold | None:
    for link in scene.graph.unresolved(resource):
        if link.reverse and (link.type is LinkType.USES or link.firm):
            return Hold(f"used by {link.kind} {link.target}, which is not in the inventory")
        if link.reverse and link.type is LinkType.PART_OF and link.kind in scene.graph.hidden_kinds(resource.account):
            return Hold(f"its part {link.kind} {link.target} could not be listed, and may be kept")
        if not link.reverse and link.type is LinkType.PART_OF:
            # Other parts linger for a while after their parent, and the collector waits for them.
            parent = get_cloud(resource.cloud).kind.get(link.kind)
            if not parent or parent.role is Role.MACHINE or link.kind in scene.graph.hidden_kinds(resource.account):
                return Hold(f"part of {link.kind} {link.target}, which is not in the inventory")
    return None


def way_out(scene: Scene, resource: Resource) -> Hold | None:
    if kind_of(resource).role is not Role.WAY_OUT:
        return None
    near = [edge.other(resource) for edge in scene.graph.edges(resource)]
    for network in [*near, *(outer for one in near for outer in scene.graph.targets(one, LinkType.INSIDE))]:
        if tenant := scene.tenants.get(network.key):
            return Hold(f"it is the way out of {network.label}, which {tenant.label} needs", tenant)
    for kind in (kind for kind in get_cloud(resource.cloud).kinds if kind.role is Role.NETWORK):
        if gap := _gap_near(scene.unlisted_users, resource, kind.name):
            return Hold(f"{gap}, and it may be the way out for one")
    return None


def report_only_kind(scene: Scene, resource: Resource) -> Hold | None:
    held = kind_of(resource).delete is None and not scene.graph.is_part(resource)
    return Hold(f"a {resource.kind} is only ever reported") if held else None


# These forbid any change, such as taking off a marker or undoing an attachment.
AGAINST_CHANGE: dict[str, Guard] = {
    "not-dead": not_dead,
    "unreadable-tags": unreadable_tags,
    "default-network": default_network,
    "foreign": foreign,
    "protected": protected,
    "stranger": stranger,
    "managed": managed,
    "out-of-region": out_of_region,
}
AGAINST_DELETION: dict[str, Guard] = {
    "ambiguous": ambiguous,
    "report-only-kind": report_only_kind,
    "unlisted-kind": unlisted_kind,
    "unseen-keep": unseen_keep,
    "sole-proof": sole_proof,
    "unknown-user": unknown_user,
    "way-out": way_out,
}


def change_hold(scene: Scene, resource: Resource) -> Hold | None:
    return _first(AGAINST_CHANGE, scene, resource)


def deletion_hold(scene: Scene, resource: Resource) -> Hold | None:
    return change_hold(scene, resource) or _first(AGAINST_DELETION, scene, resource)


def account_hold(scene: Scene, resource: Resource) -> Hold | None:
    """Runs last, so that it shows only on what would otherwise go."""
    account = scene.graph.accounts[resource.account]
    if account.collect and not account.refused:
        return None
    return Hold(account.refused or f"account {account.name} does not have 'collect: true'", guard="account")


def _first(guards: dict[str, Guard], scene: Scene, resource: Resource) -> Hold | None:
    for name, guard in guards.items():
        if hold := guard(scene, resource):
            return hold._replace(guard=name)
    return None
