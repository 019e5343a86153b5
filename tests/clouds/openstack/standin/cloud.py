"""Keystone, and the way from a URL to its service."""

import hashlib

from tests.clouds.openstack.standin.compute import Cinder, Glance, Manila, Nova
from tests.clouds.openstack.standin.neutron import Neutron, Octavia
from tests.clouds.openstack.standin.service import Token
from tests.clouds.openstack.standin.swift import Swift
from tests.support.standin import Reply, StandIn


class OpenStackStandIn(StandIn):
    """Every project exists, and in each the users reader, member and admin have the role of their name."""

    password = "stand-in-password"

    def __init__(self, region="RegionOne", page_size=5):
        super().__init__()
        self.region, self.page_size = region, page_size
        self.other_regions = []  # further stand-ins, which accept this one's tokens
        self.ignores_filters, self.failing_deletes, self.limits, self.epoch = False, set(), {}, 0
        self.neutron, self.octavia, self.nova = Neutron(self), Octavia(self), Nova(self)
        self.glance, self.cinder, self.manila, self.swift = Glance(self), Cinder(self), Manila(self), Swift(self)
        # By catalog type: the service, the path that the catalog gives, and the one that it answers on.
        self.services = {
            "compute": (self.nova, "/v2.1", "/v2.1"),
            "network": (self.neutron, "", "/v2.0"),
            "load-balancer": (self.octavia, "/", "/v2.0"),
            "image": (self.glance, "", "/v2"),
            "volumev3": (self.cinder, "/v3/{project}", "/v3/{project}"),
            "sharev2": (self.manila, "/v2", "/v2"),
            "object-store": (self.swift, "/v1/AUTH_{project}", "/v1"),
        }
        self.interfaces = {}  # by catalog type, where it is not public

    @property
    def auth_url(self):
        return f"{self.url}/identity/v3"

    def add_project(self, name):
        """Nothing to do: a project exists as soon as someone logs in to it."""

    def limit(self, name):
        return self.limits.get(name, -1)

    def catalog(self, project):
        return [
            {
                "type": type,
                "endpoints": [
                    {
                        "interface": self.interfaces.get(type, "public"),
                        "region_id": self.region,
                        "region": self.region,
                        "url": f"{self.url}/{type}{path.format(project=project)}",
                    }
                ],
            }
            for type, (_, path, _) in self.services.items()
        ]

    def handle(self, request):
        type, _, rest = request.path[1:].partition("/")
        if type == "identity":
            return self.log_in(request) if request.method == "POST" else self.version()
        epoch, _, holder = request.headers.get("x-auth-token", "").partition(":")
        if epoch != str(self.epoch):
            return Reply({"error": {"message": "The request you have made requires authentication."}}, 401)
        token = Token(*holder.split(":"))
        service, _, root = self.services[type]
        before, _, path = f"/{rest}".partition(f"{root.format(project=token.project)}/")
        return Reply(status=404) if before else service.handle(token, request, path)

    def version(self):
        return Reply(
            {"version": {"id": "v3.14", "status": "stable", "links": [{"rel": "self", "href": self.auth_url}]}}
        )

    def log_in(self, request):
        auth = request.json()["auth"]
        user = auth["identity"]["password"]["user"]
        if user["password"] != self.password:
            return Reply({"error": {"message": f"The request you have made requires authentication: {user}"}}, 401)
        token, project = {"expires_at": "2999-01-01T00:00:00.000000Z", "methods": ["password"]}, ""
        if "scope" in auth:
            project = hashlib.sha256(auth["scope"]["project"]["name"].encode()).hexdigest()[:32]
            token["project"] = {"id": project}
            token["catalog"] = [entry for region in (self, *self.other_regions) for entry in region.catalog(project)]
        return Reply({"token": token}, 201, {"X-Subject-Token": f"{self.epoch}:{user['name']}:{project}"})
