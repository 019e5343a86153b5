#!/usr/bin/env bash
# Runs a command against a fresh bed, and stops the bed however the command ends.
#
#   run.sh DIR COMMAND...
set -euo pipefail

bed=$(dirname "$0")/bed.sh
OPENSTACK_BED=$(realpath "$1"); shift
export OPENSTACK_BED

"$bed" start "$OPENSTACK_BED"
trap '"$bed" stop "$OPENSTACK_BED"' EXIT
"$@"
