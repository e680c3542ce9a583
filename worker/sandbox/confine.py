"""Turns a fresh fork into a sandbox."""

import os
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs, get_supported_net, get_supported_scope

from worker.sandbox import libc
from worker.sandbox.orders import Order
from worker.sandbox.policy import Policy
from worker.sandbox.syscalls import Filter

_READ_FILE = AccessFs.READ_FILE | AccessFs.EXECUTE
_READ_FOLDER = _READ_FILE | AccessFs.READ_DIR
_WRITE_FILE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_DEVICE = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.IOCTL_DEV
_OWN_FOLDER = (
    _READ_FOLDER
    | _WRITE_FILE
    | (AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.MAKE_SYM | AccessFs.MAKE_FIFO)
    | (AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR | AccessFs.REFER)
)


class Confinement:
    """Prepared in the warm parent, entered by each child."""

    def __init__(self, policy: Policy) -> None:
        kernel = landlock.get_abi_version()
        abi = landlock.ABIVersion(min(kernel, policy.landlock_abi or kernel))
        self._files = get_supported_fs(abi)
        self._handled = landlock.RulesetAttr(self._files, get_supported_net(abi), get_supported_scope(abi))
        self._rules = [(path, _READ_FOLDER if path.is_dir() else _READ_FILE) for path in policy.grants()]
        self._rules.append((Path(os.devnull), _WRITE_FILE))
        self._abi = abi
        self._filter = Filter(abi)

    def enter(self, order: Order) -> int | None:
        """Returns what `Filter.load` does."""
        calls = Filter(self._abi, drivers=True) if order.devices else self._filter
        libc.enable(libc.PR_SET_NO_NEW_PRIVS)
        ruleset = landlock.create_ruleset(self._handled)
        rules = [*self._rules, (order.folder, _OWN_FOLDER), *((node, _DEVICE) for node in order.devices)]
        if order.packages:
            rules.append((order.packages, _READ_FOLDER))
        for path, access in rules:
            try:
                descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            except FileNotFoundError:  # removed since the parent started
                continue
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(access & self._files, descriptor))
            os.close(descriptor)
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)
        libc.drop_capabilities()
        return calls.load()
