import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worker.sandbox import channel


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.sampled_from([0, 1, 65_535, 65_536, 65_537, 131_072, 1_000_000]), max_size=4))
def test_messages_of_any_size_arrive_whole(sizes):
    ours, theirs = channel.pair()

    def reverse():
        outside = channel.Outside(ours)
        while (message := outside.receive(1_000_000)) is not None:
            outside.answer(message[::-1])

    server = threading.Thread(target=reverse)
    server.start()
    with ours:
        with theirs:
            inside = channel.Inside(theirs)
            for size in sizes:
                message = (bytes(range(251)) * 4000)[:size]
                assert inside.ask(message) == message[::-1]
        server.join()


def test_too_large_a_message_is_refused(snippets):
    with snippets.start("worker.tell(bytes(10_000_000))") as sandbox, pytest.raises(channel.MessageTooLarge):
        sandbox.channel.receive(100_000)


@pytest.mark.parametrize("dies_while", ["asking", "awaiting the answer"])
def test_a_killed_child_spoils_only_its_own_message(snippets, dies_while):
    code = f"""
        if os.fork() == 0:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            worker.ask(bytes({5_000_000 if dies_while == "asking" else 1}))
        os.wait()
        print("died")
        worker.tell(worker.ask(b"second" * 1_000_000))
    """
    died = threading.Event()
    with snippets.start(code, lambda _: died.set()) as sandbox:
        assert died.wait(10)
        if dies_while != "asking":
            assert sandbox.channel.receive(10**7) == bytes(1)
            sandbox.channel.answer(b"first" * 1_000_000)
        assert sandbox.channel.receive(10**7) == b"second" * 1_000_000
        sandbox.channel.answer(b"for the second")
        assert sandbox.channel.receive(10**7) == b"for the second"


def test_processes_take_turns(snippets):
    code = """
        children = []
        for n in range(4):
            if (pid := os.fork()) == 0:
                os._exit(any(worker.ask(bytes([n]) * 300_000) != bytes([n]) * 300_000 for _ in range(10)))
            children.append(pid)
        assert not any(os.waitpid(pid, 0)[1] for pid in children)
    """
    with snippets.start(code) as sandbox:
        while (message := sandbox.channel.receive(10**6)) is not None:
            sandbox.channel.answer(message)
        assert sandbox.wait().exit_code == 0
