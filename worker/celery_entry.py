"""A team worker's Celery side: it hears the API's wake-ups. The jobs themselves come from the database."""

import logging
import threading
from collections.abc import Callable

from store.work.broker import WAKE_TASK, celery_app

log = logging.getLogger(__name__)


def listen(broker_url: str, name: str, wake: Callable[[], None]) -> None:
    """In the background, for as long as the process lives. Celery connects again whenever the broker has been away."""
    app = celery_app(broker_url)

    def task() -> None:
        wake()

    app.task(task, name=WAKE_TASK, shared=False)

    def consume() -> None:
        app.set_current()
        # Not `app.Worker`, which takes over signals and logging: a drain must not wait for a broker that is down.
        options = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        try:
            app.WorkController(hostname=f"npubolt@{name}", pool="solo", concurrency=1, **options).start()
        except Exception:
            log.exception("Celery has stopped, so this worker will find its jobs only by polling")

    threading.Thread(target=consume, name="celery", daemon=True).start()
