"""The steps that bed.sh leaves to Python."""

import gc
import importlib
import os
import sys

from layout import url

# Imported on demand: a service has to patch the standard library before anything else loads.
MODULES = {
    "configure": "configure",
    "manage": "serve",
    "serve": "serve",
    "seed": "seed",
    "wait": "waiting",
    "free": "waiting",
}

if __name__ == "__main__":
    # Settings of a real cloud, or a proxy, must not leak in from the caller's environment.
    for key in list(os.environ):
        if key.startswith("OS_") or key.lower().endswith("_proxy"):
            del os.environ[key]
    os.environ.update(OS_CINDER_DISABLE_EVENTLET_PATCHING="1", OS_NOVA_DISABLE_EVENTLET_PATCHING="1")
    gc.set_threshold(100_000, 50, 100)  # the services are bound by CPU, not memory
    command, *args = sys.argv[1:]
    if command == "url":
        print(url(*args))
    else:
        getattr(importlib.import_module(MODULES[command]), command)(*args)
