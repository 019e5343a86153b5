"""Finds the account's cloud in clouds.yaml or the environment, as openstacksdk does."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from keystoneauth1.exceptions import MissingRequiredOptions, NoMatchingPlugin
from openstack.config import OpenStackConfig
from openstack.config.cloud_region import CloudRegion
from openstack.exceptions import ConfigException

from auditor.clouds.account import Account
from auditor.clouds.errors import CloudError

_LOADING = threading.Lock()


def load_cloud(account: Account) -> CloudRegion:
    overrides: Mapping[str, Any] = {"auth": {"auth_url": account.endpoint}} if account.endpoint else {}
    try:
        with _broken_files_refused():
            cloud = OpenStackConfig(app_name="leak-auditor").get_one(account.profile or None, **overrides)
        cloud.get_session()
    except (ConfigException, MissingRequiredOptions, NoMatchingPlugin) as error:
        said = str(error).rstrip(".")
        raise CloudError(f"no usable OpenStack credentials: {said}; check 'profile' and clouds.yaml") from None
    except Exception as error:  # a parser's message may quote a password
        mark = getattr(error, "problem_mark", None)
        where = f"{mark.name}, line {mark.line + 1}" if mark else "clouds.yaml"
        raise CloudError(f"{where} cannot be read ({type(error).__name__})") from None
    return cloud


@contextmanager
def _broken_files_refused() -> Iterator[None]:
    """The SDK would log the parser's message, and go on to the next file and its credentials."""

    def raise_logged_error(record: logging.LogRecord) -> bool:
        for argument in record.args or ():
            if isinstance(argument, Exception):
                raise argument
        return True

    log = logging.getLogger("openstack.config")
    with _LOADING:
        log.addFilter(raise_logged_error)
        try:
            yield
        finally:
            log.removeFilter(raise_logged_error)
