"""Wakes a team's workers, through Celery.

A message names no job, and goes to every worker: those with a free slot then claim from the database. So no message can
be held up behind a long job, reach only a worker that cannot run the job, or take a job with it when Redis loses it.
"""

import logging
import ssl
import threading

from celery import Celery
from kombu.common import Broadcast

log = logging.getLogger(__name__)

WAKE_TASK = "npubolt.wake"
_QUEUE = "npubolt"
_TIMEOUT_SECONDS = 3


def celery_app(url: str) -> Celery:
    app = Celery("npubolt", broker=url, set_as_current=False)
    app.conf.update(
        task_queues=[Broadcast(_QUEUE)],  # type: ignore[no-untyped-call]
        task_default_queue=_QUEUE,
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_connect_timeout": _TIMEOUT_SECONDS,
            "socket_timeout": _TIMEOUT_SECONDS,
            "socket_keepalive": True,
            "health_check_interval": 10,
        },
    )
    if url.startswith("rediss://"):  # by default, Kombu accepts any certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    return app


class Broker:
    """The sending side. It sends from a thread of its own, so that no request waits for a broker that is down."""

    def __init__(self, url: str) -> None:
        self._app = celery_app(url)
        self._app.conf.broker_transport_options["max_retries"] = 0
        self._wanted = threading.Event()
        threading.Thread(target=self._send, name="broker", daemon=True).start()

    def wake(self) -> None:
        self._wanted.set()

    def check(self) -> None:
        with self._app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)

    def _send(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            try:
                # Celery declares nothing for a broadcast, and Kombu takes an undeclared exchange for a direct one.
                self._app.send_task(WAKE_TASK, declare=[self._app.amqp.queues[_QUEUE].exchange])
            except Exception as error:
                log.warning("Cannot wake the workers, which will find their jobs by polling: %s", error)
