"""Draws clusters and their surroundings into a world."""

from auditor.clouds.links import attached, inside, part_of, relies_on, uses
from auditor.model import Flag, LinkType
from tests.simulation.world import Cluster

LIVE_KINDS = ("running", "hibernating", "far-away", "untagged", "hosted", "listed", "installing", "unexpired", "prod")
DEAD_KINDS = ("pruned", "pruned", "half-torn-down", "half-torn-down", "declared", "declared", "expired", "expired")
KEEP = {"do-not-delete": "true"}
NETWORKED = {"in_network": True}
WAY_OUT = {"in_network": True, "way_out": True}


class Builder:
    def __init__(self, world):
        self.world, self.random, self.make = world, world.random, world.make
        self._team_network = None

    def chance(self, probability):
        return self.random.random() < probability

    def cluster(self, kind=None):
        kind = kind or self.random.choice(DEAD_KINDS if self.chance(0.55) else LIVE_KINDS)
        cluster = Cluster(self._infra_id(kind), kind, live=kind in LIVE_KINDS)
        self._place(cluster)
        self.world.clusters.append(cluster)
        self._furnish(cluster)
        if kind in ("running", "hibernating", "far-away", "untagged", "declared", "expired"):
            self.start_machines(cluster)
        if kind == "half-torn-down":
            self._tear_down_half(cluster)
        else:
            self._complicate(cluster)
        return cluster

    def _infra_id(self, kind):
        suffix = "".join(self.random.choices("bcdfghjklmnpqrstvwxz2456789", k=5))
        return (
            f"{'prod' if kind == 'prod' else 'ci-op'}-{self.random.choice(['demo', 'demo', 'qe', 'demo-2'])}-{suffix}"
        )

    def _place(self, cluster):
        """In a network of its own, a team's, or another cluster's."""
        world, mark = self.world, {"owner": cluster.infra_id}
        hosts = [
            x for x in world.clusters if x.network and x.network[0] and not x.touched and world.exists(x.network[1])
        ]
        if self.chance(0.3):
            host = self.random.choice(hosts) if hosts and self.chance(0.5) else None
            subnet = host.network[1] if host else self._team_subnet()
            world.main.change(subnet, tags=[*world.main.things[subnet].tags, (f"cluster/{cluster.infra_id}", "shared")])
            cluster.network = None, subnet
            if host:
                host.guests.append(cluster)
            return
        network = self.make(cluster, "network", label=NETWORKED, **mark)
        public = self.make(cluster, "subnet", inside("network", network), label=NETWORKED, **mark)
        address = self.make(cluster, "address", label=WAY_OUT, **mark)
        self.make(cluster, "gateway", inside("subnet", public), uses("address", address), label=WAY_OUT, **mark)
        cluster.network = network, self.make(cluster, "subnet", inside("network", network), label=NETWORKED, **mark)

    def _team_subnet(self):
        if not self._team_network:
            self._team_network = self.make(None, "subnet", inside("network", self.make(None, "network")))
            self.make(None, "gateway", inside("subnet", self._team_network))
            self.make(None, "port", inside("subnet", self._team_network))
            self.make(None, "machine", inside("subnet", self._team_network), name="bastion")
        return self._team_network

    def _furnish(self, cluster):
        infra_id, (own, subnet), make = cluster.infra_id, cluster.network, self.make
        mark, here = {"owner": infra_id}, inside("subnet", subnet)
        expiry = {"expired": "2026-11-30T08:00+00:00", "unexpired": "2030-01-01"}.get(cluster.kind)
        tags = {"expirationDate": expiry} if expiry else {"hosted": "true"} if cluster.kind == "hosted" else {}
        make(cluster, "volume", tags=tags, **mark)
        make(cluster, "bucket", name=f"{infra_id}-image-registry", **(mark if self.chance(0.5) else {}))
        if self.chance(0.4):
            make(cluster, "role", name=f"{infra_id}-worker-role")
        if self.chance(0.4):
            first = make(cluster, "firewall", **mark)
            second = make(cluster, "firewall", relies_on("firewall", first, "rule"), **mark)
            self.world.main.change(first, links=(relies_on("firewall", second, "rule"),))
        if own and self.chance(0.6):
            make(cluster, "port", here, label=NETWORKED)
        if self.chance(0.3):
            make(None, "address", attached("port", make(cluster, "port", here, **mark), "unbind"))
        if self.chance(0.3):
            make(cluster, "image", uses("snapshot", make(cluster, "snapshot")), **mark)
        if self.chance(0.5):
            pool = make(cluster, "pool", name=f"pool--{infra_id[::-1]}")
            alias = f"{infra_id[::-1]}.balancers.test"
            balancer = make(cluster, "balancer", uses("pool", pool), aliases=(alias,))
            make(cluster, "port", part_of("balancer", balancer), here)
            cloud = self.world.dns if self.chance(0.5) else None
            make(cluster, "dns-record", uses("balancer", alias), name=f"api.{infra_id[:-6]}.test", cloud=cloud)

    def start_machines(self, cluster):
        infra_id, kind = cluster.infra_id, cluster.kind
        fields = {"name": f"{infra_id}-master"} if kind == "untagged" else {"owner": infra_id}
        fields |= {"far-away": {"region": "south"}, "hibernating": {"state": "stopped"}}.get(kind, {})
        machines = [self.make(cluster, "machine", **fields) for _ in range(self.random.randint(1, 2))]
        if kind != "far-away" and self.world.exists(cluster.network[1]):
            self.make(cluster, "port", part_of("machine", machines[0]), inside("subnet", cluster.network[1]))
        if not cluster.live:
            cluster.operators = self.random.randint(0, 2)
            if self.chance(0.3):
                self.make(cluster, "manager", *(uses("machine", one) for one in machines), owner=infra_id)

    def end_machines(self, cluster):
        cluster.live, cluster.kind = False, "pruned"
        for id in self.world.machines(cluster):
            self.world.main.remove(id)

    def _tear_down_half(self, cluster):
        world = self.world
        for id in self.random.sample(cluster.things, len(cluster.things)):
            thing = world.labels[id].cloud.things.get(id)
            is_part = thing and any(link.type is LinkType.PART_OF for link in thing.links)
            if thing and not is_part and self.chance(0.6) and not world.main.holders(thing):
                world.labels[id].cloud.remove(id)
                # What only this one tied to the cluster is now beyond any tool.
                for other in cluster.things:
                    proof = {"image": "snapshot", "balancer": "dns-record"}.get(thing.kind, "-")
                    world.labels[other].may_stay |= other.startswith(proof)
                    world.labels[other].way_out &= thing.kind != "gateway"
        marked = (world.labels[id].cloud.things[id] for id in cluster.things if world.exists(id))
        cluster.stuck = not any(thing.tags or "-image-" in thing.name or "-role" in thing.name for thing in marked)

    def _complicate(self, cluster):
        world, make, (own, subnet) = self.world, self.make, cluster.network
        mark, twist = {"owner": cluster.infra_id}, self.random.randrange(26)
        if twist == 0 and own:
            self.keep(own)
            cluster.kept = True
        elif twist in (1, 2) and own:
            stranger = {"flags": [Flag.STRANGER]} if twist == 1 else {}
            make(None, "port" if stranger else "machine", inside("subnet", subnet), **stranger)
            cluster.guests.append(None)
        elif twist == 3:
            make(cluster, "bucket", tags=KEEP, name=f"{cluster.infra_id}-image-registry-x", label={"sacred": "kept"})
        elif twist == 4:
            parent = make(cluster, "balancer", label={"may_stay": True}, **mark)
            make(cluster, "volume", part_of("balancer", parent), tags=KEEP, label={"sacred": "kept"})
        elif twist in (5, 6, 7):
            flag = (Flag.FOREIGN, Flag.DEFAULT, Flag.PROTECTED)[twist - 5]
            make(cluster, "volume", flags=[flag], label={"sacred": str(flag)}, **mark)
        elif twist == 8 and (machines := world.machines(cluster)):
            world.main.change(machines[0], flags=frozenset([Flag.PROTECTED]))
            world.labels[machines[0]].sacred, cluster.stuck = "protected", True
        elif twist == 9:
            port = make(cluster, "port", label={"may_stay": True}, **mark)
            make(None, "address", attached("port", port, "unbind"), tags=KEEP, label={"sacred": "kept"})
        elif twist == 10:
            make(None, "bucket", name=f"{cluster.infra_id[:-6]}-artifacts")
        elif twist == 11:
            make(cluster, "volume", hold="a backup service manages it", label={"sacred": "managed"}, **mark)
        elif twist == 12 and (live := [one for one in world.clusters if one.kind == "hibernating"]):
            pools = [make(one, "pool", owner=one.infra_id, label={"may_stay": True}) for one in (cluster, live[0])]
            make(live[0], "balancer", *(uses("pool", pool) for pool in pools))

    def keep(self, id):
        cloud = self.world.labels[id].cloud
        cloud.change(id, tags=[*cloud.things[id].tags, *KEEP.items()])
