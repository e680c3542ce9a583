import sys

from app import local_worker
from app.local_worker import LocalWorker
from tests.support.servers import until

# Exits when woken, as a crash would, and notes how each of its lives ended.
NOTING = "import os, sys; open(sys.argv[1], 'a').write('woken ' if os.read(0, 1) else 'stopped')"


def test_the_worker_is_woken_restarted_and_stopped(tmp_path, caplog):
    notes = tmp_path / "notes"
    with LocalWorker([sys.executable, "-S", "-c", NOTING, notes]) as worker:
        worker.wake()
        worker.wake()
        until(lambda: len(caplog.messages) >= 2, 20)
    assert notes.read_text().startswith("woken woken ")
    assert [message.rpartition(" in ")[2] for message in caplog.messages] == ["0.25 s", "0.5 s"]


def test_a_worker_that_will_not_stop_is_killed(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(local_worker, "_STOP_SECONDS", 0.1)
    started = tmp_path / "started"
    with LocalWorker([sys.executable, "-S", "-c", "import sys, time; open(sys.argv[1], 'w'); time.sleep(60)", started]):
        until(started.exists, 20)
    assert "is killed" in caplog.text
