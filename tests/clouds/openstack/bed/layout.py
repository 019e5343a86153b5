"""Where the bed lives and listens. These modules run in the bed's own virtualenv, which is inside its folder."""

import sys
from pathlib import Path

DIR = Path(sys.prefix).parent
ETC, RUN, SHIPPED = DIR / "etc", DIR / "run", DIR / "venv" / "etc"
HOST = "127.0.0.1"
CATALOG = {
    "keystone": ("identity", "/v3"),
    "neutron": ("network", ""),
    "glance": ("image", ""),
    "cinder": ("block-storage", "/v3"),
    "placement": ("placement", ""),
    "nova": ("compute", "/v2.1"),
    "octavia": ("load-balancer", ""),
    "swift": ("object-store", "/v1/AUTH_$(project_id)s"),
}
PORT = {name: int((ETC / "port").read_text()) + i for i, name in enumerate([*CATALOG, "mariadb"])}
DATABASES = ["keystone", "neutron", "glance", "cinder", "placement", "nova", "nova_api", "nova_cell0", "octavia"]
NEEDS = {"nova": {"neutron", "glance", "placement"}, "octavia": {"neutron"}}


def url(name):
    return f"http://{HOST}:{PORT[name]}{CATALOG[name][1]}"


def login(user="admin", project="admin"):
    return {
        "auth_url": url("keystone"),
        "username": user,
        "password": "bed",
        "project_name": project,
        "user_domain_name": "Default",
        "project_domain_name": "Default",
    }
