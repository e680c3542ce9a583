"""A real Redis behind TLS, and one that is away."""

import subprocess

import pytest
from kombu.exceptions import OperationalError

from store.work.broker import Broker
from tests.app.harness import running_api
from tests.support.servers import Redis, free_port, program


class SecureRedis(Redis):
    """Has a second port, with a certificate for 127.0.0.1 that it signed itself."""

    def __init__(self):
        super().__init__()
        self.secure_port, self.certificate = free_port(), self.folder / "certificate"
        flags = "-x509 -newkey rsa:2048 -nodes -keyout key -out certificate -subj /CN=redis"
        command = [program("openssl"), "req", *flags.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, check=True, capture_output=True, **self.how)

    def arguments(self):
        flags = f"--tls-port {self.secure_port} --tls-cert-file certificate --tls-key-file key --tls-auth-clients no"
        return super().arguments() + flags.split()


def test_a_brokers_certificate_must_be_trusted_and_for_its_host(installed, monkeypatch):
    def check(host, query=""):
        Broker(f"rediss://:{redis.password}@{host}:{redis.secure_port}/0{query}").check()

    with installed(), SecureRedis() as redis:
        trusting = f"?ssl_ca_certs={redis.certificate}"
        check("127.0.0.1", trusting)
        with pytest.raises(OperationalError, match=r"self.signed"):
            check("127.0.0.1")
        with pytest.raises(OperationalError, match="mismatch"):
            check("localhost", trusting)
        monkeypatch.setenv("SSL_CERT_FILE", str(redis.certificate))
        check("127.0.0.1")
        with pytest.raises(OperationalError, match="mismatch"):
            check("localhost")


def test_a_service_without_its_broker_is_still_ready(installed, tmp_path):
    with installed(), Redis() as redis, running_api(tmp_path) as api:
        api.service.check_broker = Broker(redis.url).check
        assert api.http.get("/ready").json() == {"checks": ["database", "artifacts", "disk", "broker"], "degraded": []}
        redis.stop()
        assert api.http.get("/ready").json() == {"checks": ["database", "artifacts", "disk"], "degraded": ["broker"]}
