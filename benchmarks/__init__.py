"""Each is run as `python -m benchmarks.NAME`. docs/benchmarks.md has the figures."""

import tests.support  # noqa: F401 - for its `triton`
