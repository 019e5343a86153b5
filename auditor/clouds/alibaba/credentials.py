"""The SDK's credential sources, in the SDK's order.

Its ready-made chain takes no profile, reads the environment only when it is imported, and starts a scheduler
thread for the instance role each time that it is built.
"""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from alibabacloud_credentials import provider as sdk

from auditor.clouds.errors import CloudError


def find_credentials(profile: str) -> Any:
    """The first provider that yields a key. A named profile is the only source tried."""
    for source in _profile_sources(profile) if profile else _default_sources():
        try:
            provider = source()
            provider.get_credentials()
        except Exception:  # They raise anything, in words that may quote the file with the secrets.
            continue
        return provider
    if profile:
        raise CloudError(f"profile '{profile}' gives no credentials, in {_cli_file()} or in {_ini_file()}")
    raise CloudError(
        "no credentials: set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET, or name a 'profile'"
    )


def _default_sources() -> Iterator[Callable[[], Any]]:
    yield _environment
    yield sdk.OIDCRoleArnCredentialsProvider
    yield from _profile_sources(os.environ.get("ALIBABA_CLOUD_PROFILE"))
    yield _instance_role
    yield sdk.URLCredentialsProvider


def _profile_sources(profile: str | None) -> Iterator[Callable[[], Any]]:
    yield lambda: _CliProfile(profile_name=profile, profile_file=_cli_file())
    yield lambda: _IniProfile(profile_name=profile, profile_file=_ini_file())


def _cli_file() -> str:
    return str(Path.home() / ".aliyun/config.json")


def _ini_file() -> str:
    return os.environ.get("ALIBABA_CLOUD_CREDENTIALS_FILE") or str(Path.home() / ".alibabacloud/credentials.ini")


def _environment() -> Any:
    key = {
        "access_key_id": os.environ["ALIBABA_CLOUD_ACCESS_KEY_ID"].strip(),
        "access_key_secret": os.environ["ALIBABA_CLOUD_ACCESS_KEY_SECRET"].strip(),
    }
    if token := os.environ.get("ALIBABA_CLOUD_SECURITY_TOKEN", "").strip():
        return sdk.StaticSTSCredentialsProvider(**key, security_token=token)
    return sdk.StaticAKCredentialsProvider(**key)


def _instance_role(name: str | None = None) -> Any:
    """Raises, with no request made, under ALIBABA_CLOUD_ECS_METADATA_DISABLED."""
    return sdk.EcsRamRoleCredentialsProvider(role_name=name, async_update_enabled=False)


class _CliProfile(sdk.CLIProfileCredentialsProvider):  # type: ignore[misc]
    def _get_credentials_provider(self, config: dict[str, Any], profile_name: str) -> Any:
        for profile in config.get("profiles", ()):
            if (profile.get("name"), profile.get("mode")) == (profile_name, "EcsRamRole"):
                return _instance_role(profile.get("ram_role_name"))
        return super()._get_credentials_provider(config, profile_name)


class _IniProfile(sdk.ProfileCredentialsProvider):  # type: ignore[misc]
    def _get_credentials_provider(self, section: dict[str, str]) -> Any:
        if section.get("type") == "ecs_ram_role":
            return _instance_role(section.get("role_name"))
        return super()._get_credentials_provider(section)
