"""The processes that a job starts."""

import pytest

WORK = """
    import multiprocessing, os, subprocess, sys
    def work(value):
        import torch, kernels
        x = torch.zeros(64).npu()
        kernels.fill[(1,)](x, float(value), 64)
        return x.sum().item()
    def overrun():
        import torch, kernels
        kernels.fill[(1,)](torch.zeros(8).npu(), 1.0, 64)
    def count(counter, queue):
        for _ in range(200):
            with counter.get_lock():
                counter.value += 1
        queue.put(os.getpid())
    """


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_locks_queues_and_pools(run, method):
    source = f"""
        import multiprocessing, work
        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            counter, queue = context.Value("i"), context.Queue()
            children = [context.Process(target=work.count, args=[counter, queue]) for _ in range(3)]
            for child in children: child.start()
            assert len({{queue.get() for _ in children}}) == 3 and counter.value == 600
            with context.Pool(1) as pool:
                print(pool.map(work.work, [2, 3]))
        """
    job = run({"main.py": source, "work.py": WORK})
    assert (job.status, job.stdout, len(job.launches)) == ("passed", "[128.0, 192.0]\n", 2), job.findings


def test_a_lock_keeps_no_file_open(run):
    job = run({"main.py": "import multiprocessing\nprint(len([multiprocessing.Lock() for _ in range(5000)]))"})
    assert job.stdout == "5000\n", job.findings


def test_a_childs_fault_fails_the_test_that_started_it(run):
    source = """
        import multiprocessing, subprocess, sys, work
        def test_launches_first(): work.work(1)
        def test_fork():
            child = multiprocessing.Process(target=work.overrun)
            child.start()
            child.join()
        def test_new_process(): subprocess.run([sys.executable, "-c", "import work; work.overrun()"], check=True)
        def test_without_torch(): subprocess.check_call([sys.executable, "-c", "assert 1"])
        """
    job = run({"test_a.py": source, "work.py": WORK})
    assert [(test.outcome, test.launches) for test in job.tests] == [("passed", 1), *[("failed", 1)] * 2, ("passed", 0)]
    assert [(each.kind, each.file) for each in job.findings if each.severity == "error"] == [
        ("out-of-bounds", "kernels.py")
    ] * 2
