"""Fills a fresh cloud: catalog, users, an external network, an image and a flavor."""

import openstack
import yaml
from layout import CATALOG, DIR, RUN, login, url
from waiting import until, wait


def seed(*services):
    def cloud(user, project):
        return {"auth_type": "password", "auth": login(user, project), "region_name": "RegionOne"}

    wait("keystone")
    admin = openstack.connect(load_yaml_config=False, load_envvars=False, **cloud("admin", "admin"))
    identity = admin.identity
    for name in services:
        entry = identity.create_service(name=name, type=CATALOG[name][0])
        for interface in ("public", "internal"):
            identity.create_endpoint(service_id=entry.id, interface=interface, url=url(name), region_id="RegionOne")
    identity.assign_project_role_to_user(admin.current_project_id, admin.current_user_id, identity.find_role("service"))
    clouds = {"bed-admin": cloud("admin", "admin")}
    projects = {name: identity.create_project(name=name, domain_id="default") for name in ("ci", "other")}
    for user, project, role in (("member", "ci", "member"), ("reader", "ci", "reader"), ("other", "other", "member")):
        account = identity.create_user(name=user, password="bed", domain_id="default")
        identity.assign_project_role_to_user(projects[project], account, identity.find_role(role))
        clouds[f"bed-{user}"] = cloud(user, project)
    (RUN / "catalog-ready").touch()

    for name in services:
        wait(name)
    admin = openstack.connect(load_yaml_config=False, load_envvars=False, **clouds["bed-admin"])
    if "neutron" in services:
        public = admin.network.create_network(name="public", is_router_external=True)
        admin.network.create_subnet(
            name="public", network_id=public.id, ip_version=4, cidr="198.18.0.0/20", is_dhcp_enabled=False
        )
    if "glance" in services:
        admin.image.create_image(
            "tiny", data=bytes(1024), disk_format="raw", container_format="bare", visibility="public"
        )
    if "nova" in services:
        admin.compute.create_flavor(name="tiny", ram=64, vcpus=1, disk=1)
    if "cinder" in services:
        until("the volume back end", lambda: list(admin.block_storage.backend_pools()))
    (DIR / "clouds.yaml").write_text(yaml.safe_dump({"clouds": clouds}))
