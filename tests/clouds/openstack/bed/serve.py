"""Runs one service.

A service's API and its workers share one process, so the in-memory "fake" transport of oslo.messaging takes the
place of a broker.
"""

import importlib
import logging
import os
import sys
from pathlib import Path

from layout import ETC, HOST, PORT, RUN, SHIPPED
from waiting import wait, wait_for_catalog


def keep_to_loopback():
    """The defaults of my_ip and my_ipv6 are found at import by connecting a socket outwards."""
    from oslo_utils import netutils

    netutils.get_my_ipv4 = lambda: HOST
    netutils.get_my_ipv6 = lambda: "::1"


def manage(program, *args):
    from importlib.metadata import entry_points

    keep_to_loopback()
    sys.argv = [program, *args]
    sys.exit(entry_points(group="console_scripts")[program].load()())


def neutron_workers():
    """Record an Open vSwitch agent that does not exist, so that Nova's ports can bind."""
    from neutron_lib import context
    from neutron_lib.plugins import directory

    directory.get_plugin().create_or_update_agent(
        context.get_admin_context(),
        {
            "agent_type": "Open vSwitch agent",
            "binary": "neutron-openvswitch-agent",
            "host": "bed",
            "topic": "N/A",
            "configurations": {"tunnel_types": ["vxlan"], "bridge_mappings": {}},
        },
    )


def cinder_workers():
    from cinder import service

    service.Service.create(binary="cinder-scheduler").start()
    service.Service.create(binary="cinder-volume", host="bed@null", service_name="null", coordination=True).start()


def nova_workers():
    from nova import context, objects, service

    wait("placement")
    wait("neutron")
    for role in ("conductor", "scheduler", "compute"):
        extra = {"topic_alt": "compute-alt"} if role == "compute" else {}
        service.Service.create(binary=f"nova-{role}", topic=role, **extra).start()
    objects.host_mapping.discover_hosts(context.get_admin_context())


def octavia_workers():
    """Amphorae are no-ops, but the VIP port and its security group are real ones in Neutron."""
    from octavia.controller.queue.v2 import consumer
    from octavia.network.drivers.neutron.allowed_address_pairs import AllowedAddressPairsDriver
    from octavia.network.drivers.noop_driver.driver import NoopNetworkDriver

    wait("neutron")
    real = AllowedAddressPairsDriver()
    for method in ("allocate_vip", "deallocate_vip", "update_vip_sg", "get_network", "get_subnet"):
        setattr(NoopNetworkDriver, method, staticmethod(getattr(real, method)))
    consumer.ConsumerService(0, consumer.CONF).run()


def serve_swift():
    import eventlet
    import eventlet.wsgi
    from swift.common import utils

    utils.eventlet_monkey_patch()
    utils.set_swift_dir(str(ETC))
    # Swift logs to syslog, by UDP when there is no local socket.
    utils.logs.ThreadSafeSysLogHandler = lambda *args, **kwargs: logging.StreamHandler()
    from swift.common import ring, wsgi
    from swift.common.http_protocol import SwiftHttpProtocol

    def run(listener, app):
        eventlet.wsgi.server(listener, app, protocol=SwiftHttpProtocol, capitalize_response_headers=False)

    options = {"devices": str(RUN / "swift"), "mount_check": "false", "swift_dir": str(ETC)}
    for kind, module in {"account": "account", "container": "container", "object": "obj"}.items():
        listener = eventlet.listen((HOST, 0))
        builder = ring.RingBuilder(4, 1, 0)
        builder.add_dev(
            {"region": 1, "zone": 1, "weight": 1, "device": "d1", "ip": HOST, "port": listener.getsockname()[1]}
        )
        builder.rebalance()
        builder.get_ring().save(str(ETC / f"{kind}.ring.gz"))
        eventlet.spawn(run, listener, importlib.import_module(f"swift.{module}.server").app_factory(options))
    proxy = wsgi.loadapp(str(ETC / "swift-proxy.conf"), allow_modify_pipeline=False)
    run(eventlet.listen((HOST, PORT["swift"])), proxy)


def serve(name):
    if name == "swift":
        serve_swift()
        return
    from oslo_service import backend

    if name not in ("nova", "cinder"):
        backend.init_backend(backend.BackendType.THREADING)
    if name == "cinder":
        importlib.import_module("cinder.monkey_patch").patch()
    keep_to_loopback()
    conf = str(ETC / f"{name}.conf")
    sys.argv = [name, "--config-file", conf] if name in ("cinder", "octavia") else [name]
    os.environ.update(
        {f"OS_{name.upper()}_CONFIG_DIR": str(ETC), f"OS_{name.upper()}_CONFIG_FILES": conf, "ASGI_WORKERS": "1"}
    )
    if name == "nova":
        os.environ["OS_NOVA_CONFIG_FILES"] = f"{SHIPPED / 'nova/api-paste.ini'};{conf}"
    if name == "glance":
        (ETC / "glance-api.conf").write_text(Path(conf).read_text())
    app = importlib.import_module(f"{name}.wsgi.{'osapi_compute' if name == 'nova' else 'api'}").application
    if name != "keystone":
        wait_for_catalog()
    workers = {"neutron": neutron_workers, "cinder": cinder_workers, "nova": nova_workers, "octavia": octavia_workers}
    if name in workers:
        workers[name]()
    from cheroot import wsgi

    wsgi.Server((HOST, PORT[name]), app, numthreads=16, request_queue_size=128, timeout=120).start()
