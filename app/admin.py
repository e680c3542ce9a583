"""The commands of `npubolt-server` that manage people and backups. They work on the database, so they need no token."""

import argparse
import math
import socket
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from npubolt.models.accounts import ROLES, NewProject, NewToken, NewUser, UserUpdate
from npubolt.wording import plain
from store.store import Store

Action = Callable[[Store, argparse.Namespace], None]


def add_commands(commands: Any, token: argparse.ArgumentParser) -> None:
    """Each sets `action`."""

    def group(name: str, text: str) -> Any:
        return commands.add_parser(name, help=text).add_subparsers(required=True, metavar="ACTION")

    def command(parent: Any, name: str, text: str, action: Action, *words: str) -> argparse.ArgumentParser:
        parser: argparse.ArgumentParser = parent.add_parser(name, help=text, description=text)
        parser.set_defaults(action=action)
        for word in words:
            parser.add_argument(word, metavar=word.upper())
        return parser

    users = group("user", "add, list and change users")
    command(users, "list", "list them", lambda store, _: _table(store.people.users()))
    add = command(users, "add", "add one, and print their first token", _add_user, "user")
    add.add_argument("--admin", action="store_true", help="let them manage the server")
    add.add_argument("--project", action="append", default=[], help="make them a member of this project")
    change = command(users, "set", "disable or enable one, or change whether they are an admin", _set_user, "user")
    for flag in ("--admin", "--disabled"):
        change.add_argument(flag, action=argparse.BooleanOptionalAction)

    projects = group("project", "add, list and remove projects")
    command(projects, "list", "list them", lambda store, _: print(*map(plain, store.people.projects()), sep="\n"))
    command(projects, "add", "add one", _add_project, "project")
    command(projects, "remove", "remove one without jobs", lambda s, a: s.people.remove_project(a.project), "project")

    members = group("member", "list and change a project's members")
    command(members, "list", "list them", lambda store, given: _table(store.people.members(given.project)), "project")
    add = command(members, "set", "add one, or change their role", _set_member, "project", "user")
    add.add_argument("role", nargs="?", choices=ROLES, default="member")
    command(members, "remove", "remove one", lambda s, a: s.people.remove_member(a.project, a.user), "project", "user")

    tokens = token.add_subparsers(metavar="ACTION")
    listing = command(tokens, "list", "list users' tokens", lambda store, given: _table(store.tokens.of(given.user)))
    listing.add_argument("user", nargs="?", metavar="USER")
    add = command(tokens, "add", "make a token for a user, and print it", _add_token, "user", "name")
    add.add_argument("--project", help="the only project that it opens")
    add.add_argument("--role", choices=ROLES, default="admin", help="the most that it may do")
    add.add_argument("--days", type=float, help="how long it lasts")
    command(tokens, "revoke", "end one", lambda store, given: store.tokens.revoke(given.id), "id")

    backup = group("backup", "keep deleted jobs' files while a backup is taken")
    start = command(backup, "start", "run it before you dump the database", _start_backup)
    start.add_argument("--hours", type=_hours, default=24, help="the longest that it may take (default: %(default)s)")
    command(backup, "stop", "run it once the artifacts are copied", _stop_backup)

    workers = command(commands, "workers", "list the workers", _workers)
    workers.add_argument("--check", action="store_true", help="exit with 1 unless one on this host is ready")


def _add_user(store: Store, given: argparse.Namespace) -> None:
    for project in given.project:
        store.people.members(project)  # a misspelt project must leave no half-made user
    user = store.people.add_user(NewUser(name=given.user, is_admin=given.admin))
    for project in given.project:
        store.people.set_member(project, user.name, "member")
    print(store.tokens.issue(user.name, NewToken(name="first")).secret)


def _set_user(store: Store, given: argparse.Namespace) -> None:
    _table([store.people.update_user(given.user, UserUpdate(is_admin=given.admin, disabled=given.disabled))])


def _add_project(store: Store, given: argparse.Namespace) -> None:
    store.people.add_project(NewProject(name=given.project).name)


def _set_member(store: Store, given: argparse.Namespace) -> None:
    store.people.set_member(given.project, given.user, given.role)


def _add_token(store: Store, given: argparse.Namespace) -> None:
    wanted = NewToken(name=given.name, project=given.project, role=given.role, days=given.days)
    print(store.tokens.issue(given.user, wanted).secret)


def _hours(text: str) -> float:
    with suppress(ValueError):
        if 0 < (hours := float(text)) < math.inf:
            return hours
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of hours, such as 6")


def _start_backup(store: Store, given: argparse.Namespace) -> None:
    store.blobs.backup.start(given.hours * 3600)


def _stop_backup(store: Store, _given: argparse.Namespace) -> None:
    store.blobs.backup.stop()
    store.blobs.free_abandoned()


def _workers(store: Store, given: argparse.Namespace) -> None:
    workers = store.workers.report()
    _table(workers, exclude={"offers", "versions"})
    here = [worker for worker in workers if worker.name.startswith(f"{socket.gethostname()}:")]
    if given.check and all(worker.state != "ready" for worker in here):
        sys.exit("No worker on this host is ready.")


def _table(models: Iterable[BaseModel], exclude: set[str] | None = None) -> None:
    records = [model.model_dump(mode="json", exclude=exclude) for model in models]
    rows = [[plain("-" if value is None else str(value)) for value in record.values()] for record in records]
    if rows:
        rows.insert(0, [name.upper() for name in records[0]])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
