"""The real API on the real store and a loopback port. The test plays the worker."""

import secrets
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx

from app.service import Service
from app.watcher import Watcher
from app.web_server import WebServer, listen, url_of
from npubolt.models.accounts import NewToken, NewUser
from npubolt.models.capabilities import Capabilities, Option, Target
from store.settings import Settings
from store.store import Store
from store.work.workers import Announcement
from tests.support import databases
from tests.support.servers import until

TOKEN = "test-token"
SIZES = dict.fromkeys(["cube_cores", "vector_cores", "ub_bytes", "l1_bytes", "l0a_bytes", "l0b_bytes", "l0c_bytes"], 1)
CAPABILITIES = Capabilities(
    versions={"triton-ascend": "3.2.0"},
    targets=[Target(name=name, runnable=True, **SIZES) for name in ("Ascend910B1", "Ascend910B4", "Ascend950PR_9599")],
    options=[
        Option(name="enable-auto-multi-buffer", type="bool", help=""),
        Option(name="block-dim", type="int", help="", minimum=1, maximum=8),
        Option(name="tiling", type="ints", help="", minimum=-1, maximum=256),
        Option(name="limit-buffer", type="choice", help="", choices=["no-limit", "only-cube"]),
    ],
)
WORKER = Announcement(
    "test", CAPABILITIES, {"executor": ["simulator"], "target": [t.name for t in CAPABILITIES.targets]}
)


@dataclass
class Api:
    url: str
    service: Service
    http: httpx.Client
    woken: threading.Semaphore

    @property
    def store(self):
        return self.service.store

    def submit(self, files=None, **fields):
        return self.http.post("/jobs", json={"files": {"add.py": "print(1)"} if files is None else files, **fields})

    def user(self, *, is_admin=False, token=None, **roles):
        """A new user with those roles, by project. `token` limits theirs."""
        user = self.store.people.add_user(NewUser(name=f"user-{secrets.token_hex(4)}", is_admin=is_admin))
        for project, role in roles.items():
            if not self.store.people.has_project(project):
                self.store.people.add_project(project)
            self.store.people.set_member(project, user.name, role)
        return self.store.tokens.issue(user.name, NewToken(name="test", **token or {}))

    def call(self, who, method, path, **arguments):
        """As the holder of a token, or as nobody."""
        headers = {"Authorization": f"Bearer {who.secret}" if who else ""} | arguments.pop("headers", {})
        return self.http.request(method, path, headers=headers, **arguments)

    def claim(self):
        """Like a worker, it waits to be woken."""
        while not (attempt := self.store.queue.claim()):
            assert self.woken.acquire(timeout=30)
        return attempt

    def until_waiting(self, count):
        """Until so many requests wait for news of a job."""
        until(lambda: sum(map(len, list(self.service.watcher._subscriptions.values()))) >= count, 20)


@contextmanager
def running_api(folder, *, port=0, announce=True, **settings):
    if "database_url" not in settings:
        settings["database_url"] = databases.url_for(folder)
    with closing(Store(Settings(data_dir=folder, **settings))) as store, listen("127.0.0.1", port) as listener:
        store.migrate()
        if announce:
            store.workers.announce(WORKER)
        woken = threading.Semaphore(0)
        service = Service(store, TOKEN, Watcher(store.doorbell), woken.release)
        url, server = url_of(listener), WebServer(service)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        headers = {"Authorization": f"Bearer {TOKEN}"}
        try:
            with httpx.Client(
                base_url=f"{url}/api/v1", headers=headers, timeout=30, trust_env=False, verify=False
            ) as http:
                http.get("/health")
                yield Api(url, service, http, woken)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def emptied_afterwards(api):
    yield api
    while jobs := api.http.get("/jobs").json()["jobs"]:
        for job in jobs:
            api.store.jobs.delete(job["id"])


def refusal(response, status=422):
    """The text of a problem document."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]
