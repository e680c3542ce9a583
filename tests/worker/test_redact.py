from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from worker.redact import Redactor

ALIASES = {
    Path("/srv/w"): "<scratch>",
    Path("/srv/w/1/job"): ".",
    Path("/opt/py"): "<python>",
    Path("/usr"): "<python>",
}
PIECES = ["/srv/w/1/job", "/srv/w", "/opt/py", "/", "/add.py", "thon", " ", "\n", "核函数", "/srv"]


def test_paths_become_relative_or_named():
    text = 'File "/srv/w/1/job/ops/add.py" in /srv/w/1/job, /opt/py/lib/os.py; not /opt/python or /usr/bin'
    assert Redactor(ALIASES).text(text) == 'File "ops/add.py" in ., <python>/lib/os.py; not /opt/python or /usr/bin'


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12), st.integers(1, 20))
def test_a_stream_reads_the_same_wherever_it_is_cut(pieces, step):
    data = "".join(pieces).encode()
    redactor = Redactor(ALIASES)
    streamed = "".join(redactor.stream(data[start : start + step]) for start in range(0, len(data), step))
    assert streamed + redactor.stream(b"", final=True) == Redactor(ALIASES).text(data.decode())
