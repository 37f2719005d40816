"""How any part of sidehill reaches the broker: its address, login and TLS."""

import logging
import os
import ssl
from typing import Any
from urllib.parse import urlsplit

import aiomqtt

from config.errors import InputError
from config.files import read_bytes
from config.settings import Mqtt

PASSWORD_VARIABLE = "SIDEHILL_MQTT_PASSWORD"
KEEP_ALIVE_S = 5
TIMEOUT_S = 2.0

_QUIET = logging.Logger("mqtt", logging.CRITICAL)  # each user tells of a lost broker in its own way


class Connector:
    """It reads its files once, so that reconnecting needs no disk."""

    def __init__(self, settings: Mqtt) -> None:
        self.url = settings.url
        self.prefix = f"sidehill/{settings.vehicle_id}/"
        url = urlsplit(settings.url)
        self._tls = _tls(settings) if url.scheme == "mqtts" else None
        if settings.ca_file and not self._tls:
            raise InputError(
                "mqtt.ca_file is set, but mqtt.url has no TLS. Begin it with mqtts://."
            )
        self._host, self._port = url.hostname or "", url.port or (8883 if self._tls else 1883)
        self._username = settings.username
        self._password = _password(settings)

    def client(self, **options: Any) -> aiomqtt.Client:
        return aiomqtt.Client(
            self._host,
            self._port,
            username=self._username,
            password=self._password,
            tls_context=self._tls,
            keepalive=KEEP_ALIVE_S,
            timeout=TIMEOUT_S,
            logger=_QUIET,
            **options,
        )


def _tls(settings: Mqtt) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InputError(
            f"{settings.ca_file} (mqtt.ca_file): is no readable PEM certificate: {error.strerror}."
        ) from None


def _password(settings: Mqtt) -> str | None:
    if settings.password_file is None:
        return os.environ.get(PASSWORD_VARIABLE)
    if settings.username is None:
        raise InputError("mqtt.password_file is set, so give mqtt.username too.")
    return read_bytes(settings.password_file, 10_000).decode("utf-8-sig", "replace").rstrip("\r\n")
