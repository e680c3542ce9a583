"""The `npubolt-server` command."""

import argparse
import json
import logging
import os
import signal
import sys
from contextlib import closing, suppress

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app import data_folder
from app.api import create_api
from app.local_worker import WORKER_COMMAND, LocalWorker
from app.service import Service
from app.watcher import Watcher
from app.web_server import WebServer, listen, url_of
from npubolt import __version__
from store.settings import Settings
from store.store import Store


def main() -> None:
    arguments = _parser().parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    try:
        settings = Settings()
    except ValidationError as error:
        sys.exit("\n".join(f"NPUBOLT_{str(each['loc'][0]).upper()}: {each['msg']}." for each in error.errors()))
    try:
        match arguments.command:
            case "serve":
                _serve(settings, arguments.host, arguments.port)
            case "worker":
                os.execv(sys.executable, WORKER_COMMAND)
            case "migrate":
                with closing(Store(settings)) as store:
                    store.migrate()
                print("The database is up to date.")
            case "token":
                print(data_folder.admin_token(settings))
            case "openapi":
                print(json.dumps(create_api().openapi(), indent=2))
    except (OSError, data_folder.AlreadyServing) as error:
        sys.exit(f"npubolt-server: {error}")
    except DBAPIError as error:
        sys.exit(f"npubolt-server: The database cannot be used: {error.orig}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="npubolt-server", description="The npubolt service. Its settings are NPUBOLT_* environment variables."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run the API and a local worker")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)")
    commands.add_parser("worker", help="run one more worker")
    commands.add_parser("migrate", help="bring the database's schema up to date")
    commands.add_parser("token", help="print the API token")
    commands.add_parser("openapi", help="print the API's OpenAPI document")
    return parser


def _serve(settings: Settings, host: str, port: int) -> None:
    # Uvicorn raises the signal again once it has stopped, and the worker must still be stopped after that.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(Store(settings)) as store, data_folder.exclusive(settings.data_dir):
        try:
            listener = listen(host, port)
        except (OSError, OverflowError) as error:
            sys.exit(f"npubolt-server: Cannot listen on {host}, port {port}: {error}. Try another --host or --port.")
        store.migrate()
        store.queue.forget_problems()
        token = data_folder.admin_token(settings)
        url = url_of(listener)
        with listener, LocalWorker() as worker, data_folder.published(settings.data_dir, url):
            server = WebServer(Service(store, token, Watcher(store.doorbell), worker.wake))
            print(f"npubolt is listening on {url}")
            if not settings.admin_token:  # an operator's own secret stays out of the log
                print(f"Sign in:  {url}/#token={token}")
            print(f"Data:     {settings.data_dir}", flush=True)
            server.run([listener])
