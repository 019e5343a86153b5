#!/usr/bin/env bash
# Real OpenStack API services on 127.0.0.1, for tests. No containers, no message broker.
#
#   bed.sh install DIR   virtualenv, configuration, migrated databases
#   bed.sh start DIR     start an empty cloud and write DIR/clouds.yaml
#   bed.sh stop DIR      end the processes that start recorded
#
# Clouds: bed-admin (admin of project "admin"), bed-member and bed-reader (project "ci"),
# bed-other (member of project "other"). Each start discards the previous cloud's resources.
# Seeded: external network "public", image "tiny", flavor "tiny".
#
# OS_BED_PORT      install: the first of nine consecutive ports (default 25000)
# OS_BED_PYTHON    install: the interpreter (default python3)
# OS_BED_SERVICES  start: what runs beside Keystone (default: all of
#                  "neutron glance cinder placement nova octavia swift");
#                  nova needs neutron, glance and placement; octavia needs neutron
#
# Needs Linux, openssl, and MariaDB's binaries (installed with apt when run as root).
set -euo pipefail

PACKAGES=(keystone==30.0.0 neutron==29.0.0 glance==33.0.0 cinder==29.0.0
          openstack-placement==16.0.0 nova==34.0.0 octavia==19.0.0 swift==2.38.3
          cheroot pymysql)
# The newest libraries accepted, so that a later release cannot break a pinned service.
LIBRARIES=('sqlalchemy<2.2' 'neutron-lib<5.3' 'oslo.db<18.3' 'oslo.messaging<18.5' 'oslo.service<4.10')

die() { echo "openstack-bed: $*" >&2; exit 1; }

[[ $# -eq 2 && $1 =~ ^(install|start|stop)$ ]] || die "usage: $0 install|start|stop DIR"
DIR=$(realpath -m "$2")
[[ $DIR =~ ^[A-Za-z0-9_./+-]+$ ]] || die "DIR may hold only letters, digits and _ . / + -"
command -v mariadbd >/dev/null || PATH=$PATH:$(dirname "$(command -v env)")/../sbin

BED=("$DIR/venv/bin/python" "$(dirname "$(realpath "$0")")/commands.py")
bed() { "${BED[@]}" "$@"; }

# A record is "pid start-time", so a pid that another process has since taken is left alone.
started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }
alive() { local pid born; read -r pid born <"$1" && [[ -n $born && $(started_at "$pid") == "$born" ]]; }

spawn() {
    local name=$1; shift
    TMPDIR=$DIR/run/tmp setsid "$@" </dev/null >"$DIR/log/$name.log" 2>&1 &
    echo "$! $(started_at $!)" >"$DIR/pids/$name"
}

stop() {
    local record pid
    for record in "$DIR"/pids/*; do
        [[ -f $record ]] || continue
        if alive "$record"; then read -r pid _ <"$record"; kill "$pid" 2>/dev/null || true; fi
    done
    for record in "$DIR"/pids/*; do
        [[ -f $record ]] || continue
        for _ in {1..200}; do alive "$record" || break; sleep 0.1; done
        if alive "$record"; then read -r pid _ <"$record"; kill -KILL "$pid" 2>/dev/null || true; fi
        rm -f "$record"
    done
}

refuse_if_running() {
    local record
    for record in "$DIR"/pids/*; do
        if [[ -f $record ]] && alive "$record"; then die "$DIR is running; stop it first"; fi
    done
}

fresh_run() {
    rm -rf "$DIR/run" "$DIR/log" "$DIR/pids" "$DIR/clouds.yaml"
    mkdir -p "$DIR"/{log,pids} "$DIR"/run/{tmp,lock,images,staging,tasks,nova,cinder,swift/d1}
}

start_database() {
    spawn mariadb mariadbd --defaults-file="$DIR/etc/my.cnf" --user="$(id -un)" --init-file="$DIR/etc/init.sql"
    bed wait mariadb
}

manage() {
    local name=$1; shift
    bed manage "$name" --config-file "$DIR/etc/${name%%-*}.conf" "$@" >>"$DIR/log/$name.log" 2>&1 ||
        { tail -n 20 "$DIR/log/$name.log" >&2; die "$name $1 failed"; }
}

install() {
    [[ -e $DIR/.openstack-bed || -z $(ls -A "$DIR" 2>/dev/null) ]] || die "$DIR is not empty and is not a bed"
    refuse_if_running
    mkdir -p "$DIR"; touch "$DIR/.openstack-bed"
    if ! command -v mariadbd >/dev/null; then
        [[ $EUID -eq 0 ]] || die "install the packages mariadb-server-core and mariadb-client-core first"
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            mariadb-server-core mariadb-client-core >/dev/null
    fi
    [[ -x $DIR/venv/bin/uv ]] ||
        { "${OS_BED_PYTHON:-python3}" -m venv "$DIR/venv"; "$DIR/venv/bin/pip" install -q uv; }
    "$DIR/venv/bin/uv" pip install -q --python "$DIR/venv/bin/python" "${PACKAGES[@]}" "${LIBRARIES[@]}"

    rm -rf "${DIR:?}"/{etc,pristine}; mkdir -p "$DIR/etc"
    fresh_run
    echo "${OS_BED_PORT:-25000}" >"$DIR/etc/port"
    bed configure
    openssl req -x509 -newkey rsa:2048 -days 3650 -subj /CN=bed -passout pass:bed \
        -keyout "$DIR/etc/ca.key" -out "$DIR/etc/ca.crt" 2>/dev/null

    trap stop EXIT
    bed free mariadb
    mariadb-install-db --defaults-file="$DIR/etc/my.cnf" --user="$(id -un)" --skip-test-db \
        >"$DIR/log/mariadb-install.log" 2>&1 || die "see $DIR/log/mariadb-install.log"
    start_database
    local job failed=0 url
    url=$(bed url keystone)
    (
        manage neutron-db-manage upgrade heads
        manage octavia-db-manage upgrade head
        manage glance-manage db_sync
    ) & job=$!
    (
        manage keystone-manage db_sync
        manage keystone-manage fernet_setup --keystone-user "$(id -un)" --keystone-group "$(id -gn)"
        manage keystone-manage credential_setup --keystone-user "$(id -un)" --keystone-group "$(id -gn)"
        manage keystone-manage bootstrap --bootstrap-password bed --bootstrap-region-id RegionOne \
            --bootstrap-public-url "$url" --bootstrap-internal-url "$url"
        manage placement-manage db sync
        manage cinder-manage db sync
        manage nova-manage api_db sync
        manage nova-manage cell_v2 map_cell0
        manage nova-manage cell_v2 create_cell --name cell1
        manage nova-manage db sync
    ) &
    wait $! || failed=1
    wait $job || failed=1
    [[ $failed -eq 0 ]] || die "database migration failed"
    stop
    mv "$DIR/run/db" "$DIR/pristine"
    echo "installed in ${SECONDS}s"
}

start() {
    [[ -d $DIR/pristine ]] || die "run install first"
    refuse_if_running
    local name services
    read -ra services <<<"${OS_BED_SERVICES-neutron glance cinder placement nova octavia swift}"
    bed free mariadb keystone "${services[@]}"
    fresh_run
    cp -a "$DIR/pristine" "$DIR/run/db"
    trap stop EXIT
    start_database
    for name in keystone "${services[@]}"; do
        spawn "$name" "${BED[@]}" serve "$name"
    done
    bed seed "${services[@]}"
    trap - EXIT
    echo "started in ${SECONDS}s: export OS_CLIENT_CONFIG_FILE=$DIR/clouds.yaml"
}

"$1"
