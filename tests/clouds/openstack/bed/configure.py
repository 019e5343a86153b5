"""Writes each service's configuration."""

import json

from layout import DATABASES, ETC, HOST, PORT, RUN, SHIPPED, login, url


def write_ini(filename, sections):
    (ETC / filename).write_text(
        "".join(
            f"[{section}]\n" + "".join(f"{k} = {v}\n" for k, v in options.items()) + "\n"
            for section, options in sections.items()
        )
    )


def configure():
    def database(name):
        return {"connection": f"mysql+pymysql://bed:bed@{HOST}:{PORT['mariadb']}/{name}?charset=utf8"}

    peer = dict(auth_type="password", region_name="RegionOne", **login())
    authtoken = dict(
        peer, www_authenticate_uri=url("keystone"), service_token_roles="admin", service_token_roles_required=True
    )

    def service(name, default=(), **sections):
        write_ini(
            f"{name}.conf",
            {
                "DEFAULT": dict(
                    default, transport_url="fake:/", host="bed", my_ip=HOST, state_path=RUN / name, log_options=False
                ),
                "database": database(name),
                "keystone_authtoken": authtoken,
                "oslo_concurrency": {"lock_path": RUN / "lock"},
                "oslo_messaging_notifications": {"driver": "noop"},
                **sections,
            },
        )

    def unlimited(names, prefix=""):
        return {prefix + name: -1 for name in names.split()}

    write_ini(
        "my.cnf",
        {
            "mysqld": {
                "datadir": RUN / "db",
                "socket": "db.sock",
                "pid-file": "db.pid",
                "tmpdir": RUN / "tmp",
                "bind-address": HOST,
                "port": PORT["mariadb"],
                "skip-name-resolve": 1,
                "max-connections": 500,
                "character-set-server": "utf8mb3",
                "innodb-flush-log-at-trx-commit": 0,
                "innodb-doublewrite": 0,
                "innodb-file-per-table": 0,
                "innodb-log-file-size": "16M",
                "sync-frm": 0,
                "debug-no-sync": 1,
            }
        },
    )
    (ETC / "init.sql").write_text(
        f"CREATE USER IF NOT EXISTS bed@'{HOST}' IDENTIFIED BY 'bed';\n"
        + "".join(
            f"CREATE DATABASE IF NOT EXISTS {name};\nGRANT ALL ON {name}.* TO bed@'{HOST}';\n" for name in DATABASES
        )
    )

    service(
        "keystone",
        identity={"password_hash_rounds": 4},
        token={"expiration": 86400},
        cache={"enabled": True, "backend": "dogpile.cache.memory"},
        fernet_tokens={"key_repository": ETC / "fernet"},
        fernet_receipts={"key_repository": ETC / "fernet"},
        credential={"key_repository": ETC / "credential"},
    )
    service(
        "neutron",
        {
            "core_plugin": "ml2",
            "service_plugins": "router,trunk",
            "auth_strategy": "keystone",
            "api_paste_config": SHIPPED / "neutron/api-paste.ini",
            "rpc_workers": 0,
            "agent_down_time": 10**6,
            "dhcp_agent_notification": False,
            "router_auto_schedule": False,
            "notify_nova_on_port_status_changes": False,
            "notify_nova_on_port_data_changes": False,
        },
        ml2={
            "type_drivers": "flat,vxlan",
            "tenant_network_types": "vxlan",
            "project_network_types": "vxlan",
            "mechanism_drivers": "openvswitch",
            "extension_drivers": "port_security",
        },
        ml2_type_vxlan={"vni_ranges": "1:2000"},
        nova=peer,
        placement=peer,
        quotas=unlimited("network subnet port router floatingip security_group security_group_rule trunk", "quota_"),
    )
    service(
        "glance",
        {"enabled_backends": "file:file", "enabled_import_methods": "[glance-direct]"},
        paste_deploy={"flavor": "keystone", "config_file": SHIPPED / "glance/glance-api-paste.ini"},
        glance_store={"default_backend": "file"},
        file={"filesystem_store_datadir": RUN / "images"},
        os_glance_staging_store={"filesystem_store_datadir": RUN / "staging"},
        os_glance_tasks_store={"filesystem_store_datadir": RUN / "tasks"},
    )
    service(
        "cinder",
        dict(
            unlimited("volumes snapshots gigabytes", "quota_"),
            auth_strategy="keystone",
            api_paste_config=SHIPPED / "cinder/api-paste.ini",
            enabled_backends="null",
            scheduler_driver_init_wait_time=1,
            verify_glance_signatures="disabled",
            resource_query_filters_file=ETC / "cinder-filters.json",
        ),
        null={"volume_driver": "null_volume.NullDriver"},
        nova=dict(peer, interface="public"),
        service_user=dict(peer, send_service_user_token=True),
    )
    (ETC / "cinder-filters.json").write_text(
        json.dumps(
            {
                "volume": ["name", "status", "metadata", "bootable", "availability_zone", "size"],
                "snapshot": ["name", "status", "metadata", "volume_id"],
                "attachment": ["volume_id", "status", "instance_id", "attach_status"],
            }
        )
    )
    service("placement", api={"auth_strategy": "keystone"}, placement_database=database("placement"))
    service(
        "nova",
        {
            "compute_driver": "fake.FakeDriverWithoutFakeNodes",
            "instances_path": RUN / "nova",
            "vif_plugging_is_fatal": False,
            "vif_plugging_timeout": 0,
        },
        api_database=database("nova_api"),
        neutron=peer,
        placement=peer,
        cinder=dict(peer, catalog_info="block-storage::publicURL"),
        service_user=dict(peer, send_service_user_token=True),
        vnc={"enabled": False},
        quota=unlimited("instances cores ram key_pairs server_groups"),
    )
    service(
        "octavia",
        api_settings={"auth_strategy": "keystone"},
        service_auth=peer,
        neutron=peer,
        oslo_messaging={"topic": "octavia"},
        task_flow={"jobboard_enabled": False},
        certificates={
            "cert_manager": "noop_cert_manager",
            "ca_certificate": ETC / "ca.crt",
            "ca_private_key": ETC / "ca.key",
            "ca_private_key_passphrase": "bed",
        },
        controller_worker={
            "amphora_driver": "amphora_noop_driver",
            "compute_driver": "compute_noop_driver",
            "network_driver": "network_noop_driver",
            "image_driver": "image_noop_driver",
            "client_ca": ETC / "ca.crt",
            "amp_active_wait_sec": 1,
        },
    )

    write_ini(
        "swift.conf",
        {"swift-hash": {"swift_hash_path_suffix": "bed"}, "storage-policy:0": {"name": "default", "default": "yes"}},
    )
    write_ini(
        "swift-proxy.conf",
        {
            "DEFAULT": {"swift_dir": ETC},
            "pipeline:main": {
                "pipeline": "catch_errors gatekeeper listing_formats bulk authtoken keystoneauth copy slo dlo proxy"
            },
            "app:proxy": {"use": "egg:swift#proxy", "account_autocreate": True},
            "filter:authtoken": {
                "paste.filter_factory": "keystonemiddleware.auth_token:filter_factory",
                "delay_auth_decision": True,
                **authtoken,
            },
            "filter:keystoneauth": {
                "use": "egg:swift#keystoneauth",
                "operator_roles": "admin, member",
                "project_reader_roles": "reader",
            },
            **{
                f"filter:{name}": {"use": f"egg:swift#{name}"}
                for name in ["catch_errors", "gatekeeper", "listing_formats", "bulk", "copy", "slo", "dlo"]
            },
        },
    )
