"""An Alibaba Cloud account's entry in the config."""

import re

from pydantic import field_validator

from auditor.clouds.account import Account


class AlibabaAccount(Account):
    @field_validator("id")
    @classmethod
    def _id_is_the_number(cls, value: str) -> str:
        if not re.fullmatch(r"[0-9]*", value):
            raise ValueError("an Alibaba Cloud account id is all digits; `aliyun sts GetCallerIdentity` shows it")
        return value

    @field_validator("endpoint")
    @classmethod
    def _endpoint_is_a_server(cls, value: str) -> str:
        if value and not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?/?", value):
            raise ValueError("write the endpoint as https://HOST or https://HOST:PORT, with no path or password")
        return value.rstrip("/")
