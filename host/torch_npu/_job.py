"""The job that torch_npu's functions answer for. They are imported before there is one, and take no such argument."""

from host.session import Session

_session: Session


def attach(session: Session) -> None:
    global _session
    _session = session


def session() -> Session:
    return _session
