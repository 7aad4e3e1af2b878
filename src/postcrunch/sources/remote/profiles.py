"""The profile in `~/.aws`. botocore reads it, and is imported only if there is one."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from postcrunch.sources.remote.failures import Refused

_FILES = {"AWS_CONFIG_FILE": "~/.aws/config", "AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials"}
_KEYS_LAST = timedelta(minutes=10)  # botocore renews those that would end sooner


def _first_set(*names: str) -> str | None:
    return next(filter(None, map(os.getenv, names)), None)


def endpoint_in_environment() -> str | None:
    return _first_set("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")


class Profile:
    """`place` has its region and endpoint as obstore takes them, unless the environment has."""

    def __init__(self) -> None:
        import botocore.session

        self._session, self._lock = botocore.session.Session(), threading.Lock()
        with self._explained():
            own = self._session.get_scoped_config()
            services = self._session.full_config.get("services", {}).get(own.get("services"), {})
        endpoint = (services.get("s3") or {}).get("endpoint_url") or own.get("endpoint_url")
        self.place: dict[str, Any] = {}
        if endpoint and not endpoint_in_environment():
            self.place["endpoint"] = endpoint
        if own.get("region") and not _first_set("AWS_REGION", "AWS_DEFAULT_REGION"):
            self.place["region"] = own["region"]

    def credentials(self) -> Any:
        """What gives obstore its keys, and renews them. None if the profile has none."""
        from obstore.auth.boto3 import Boto3CredentialProvider

        with self._lock, self._explained():
            if not self._session.get_config_variable("region"):  # assuming a role needs one
                self._session.set_config_variable("region", os.getenv("AWS_REGION") or "us-east-1")
            # Whether the machine is asked for its role is for `clients` to decide.
            self._session.get_component("credential_provider").remove("iam-role")
            if not self._session.get_credentials():
                return None
            provider = Boto3CredentialProvider(self._session, ttl=_KEYS_LAST)
            provider()  # a login that has expired fails here, and not in the midst of a request
            return provider

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except (BotoCoreError, ClientError, OSError, ValueError, EOFError) as error:
            name, why = self._session.profile or "default", " ".join(str(error).split())
            raise Refused(f'the AWS profile "{name}" cannot be used: {why}') from None


@functools.cache
def current_profile() -> Profile | None:
    """The one that is named, or else the default, unless keys in the environment take its place."""
    paths = (os.path.expanduser(os.getenv(x) or usual) for x, usual in _FILES.items())  # noqa: PTH111
    has_default = not os.getenv("AWS_ACCESS_KEY_ID") and any(map(os.path.isfile, paths))
    return Profile() if has_default or _first_set("AWS_PROFILE", "AWS_DEFAULT_PROFILE") else None
