"""The `npubolt-server` command."""

import argparse
import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from app import admin, data_folder
from app.local_worker import WORKER_COMMAND, LocalWorker
from npubolt import __version__
from npubolt.local import setup_mark
from npubolt.wording import field_problems, summarise
from store import logs
from store.errors import Conflict, NotFound
from store.settings import Settings
from store.store import Store

_SETUP = (sys.executable, "-P", "-m", "worker.setup_command")


def main() -> None:
    arguments = _parser().parse_args()
    settings = Settings.from_environment()
    logs.configure(settings)
    try:
        _execute(settings, arguments)
    except (OSError, data_folder.AlreadyServing, NotFound, Conflict) as error:
        sys.exit(f"npubolt-server: {error}")
    except ValidationError as error:
        sys.exit(f"npubolt-server: {summarise(field_problems(error.errors()))}")
    except DBAPIError as error:
        sys.exit(f"npubolt-server: The database cannot be used: {error.orig}")


def _execute(settings: Settings, arguments: argparse.Namespace) -> None:
    if arguments.action or arguments.command == "migrate":
        with closing(Store(settings)) as store:
            # A health check runs all day, and a backup comes before an upgrade.
            if arguments.command not in ("workers", "backup"):
                store.migrate()
            if arguments.action:
                arguments.action(store, arguments)
            else:
                print("The database is up to date.")
        return
    match arguments.command:
        case "serve":
            if not settings.broker_url:
                _set_up_once()
            _serve(settings, arguments.host, arguments.port)
        case "worker":
            _set_up_once()
            os.execv(sys.executable, WORKER_COMMAND)
        case "toolchain":
            os.execv(sys.executable, [sys.executable, "-P", "-m", "worker.toolchain_command", *arguments.words])
        case "setup":
            os.execv(sys.executable, _SETUP)
        case "token":
            advice = "Set NPUBOLT_ADMIN_TOKEN, or run `npubolt-server token add admin NAME`."
            print(data_folder.admin_token(settings) or sys.exit(f"A team's server makes no token by itself. {advice}"))
        case "openapi":
            from app.api import create_api

            print(json.dumps(create_api().openapi(), indent=2))


def _set_up_once() -> None:
    if not setup_mark().exists() and subprocess.run(_SETUP).returncode:
        sys.exit(1)  # it has said why


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="npubolt-server", description="The npubolt service. Its settings are NPUBOLT_* environment variables."
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.set_defaults(action=None)
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run the API, and a local worker unless there is a broker")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    serve.add_argument("--port", type=int, default=8000, help="0 takes any free port (default: %(default)s)")
    commands.add_parser("worker", help="run a worker")
    # It loads LLVM, so it is another program, which also reads its own options.
    toolchain = commands.add_parser(
        "toolchain", help="list, add or remove this machine's compilers", add_help=False, prefix_chars="+"
    )
    toolchain.add_argument("words", nargs="*")
    commands.add_parser("setup", help="install torch and the standard toolchains, as a first start would")
    commands.add_parser("migrate", help="bring the database's schema up to date")
    admin.add_commands(commands, commands.add_parser("token", help="print the server's token, or manage users' tokens"))
    commands.add_parser("openapi", help="print the API's OpenAPI document")
    return parser


def _serve(settings: Settings, host: str, port: int) -> None:
    # The other commands start sooner without FastAPI.
    from app.service import Service
    from app.watcher import Watcher
    from app.web_server import WebServer, listen, url_of

    # Uvicorn raises the signal again once it has stopped, and the worker must still be stopped after that.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(Store(settings)) as store, ExitStack() as stack:
        if not settings.broker_url:
            stack.enter_context(data_folder.exclusive(settings.data_dir))
        try:
            listener = stack.enter_context(listen(host, port))
        except (OSError, OverflowError) as error:
            sys.exit(f"npubolt-server: Cannot listen on {host}, port {port}: {error}. Try another --host or --port.")
        store.migrate()
        token, url, watcher = data_folder.admin_token(settings), url_of(listener), Watcher(store.doorbell)
        if settings.broker_url:
            from store.work.broker import Broker

            broker = Broker(settings.broker_url)
            service = Service(store, token, watcher, broker.wake, broker.check)
        else:
            store.workers.forget_problems()
            service = Service(store, token, watcher, stack.enter_context(LocalWorker()).wake)
            stack.enter_context(data_folder.published(settings.data_dir, url))
        server = WebServer(service)
        print(f"npubolt is listening on {url}")
        if token and not settings.admin_token:  # an operator's own secret stays out of the log
            print(f"Sign in:  {url}/#token={token}")
        print(f"Data:     {settings.data_dir}", flush=True)
        server.run([listener])
