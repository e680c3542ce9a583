#!/usr/bin/env bash
# Installs the last commit from a wheel and from a git URL, and runs an example outside the checkout.
# PYTHON names another Python than the checkout's.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"
cp "$repository/examples/softmax.py" .
echo 'import triton
def test_it(): assert triton.runtime.driver.active.get_current_target().arch == "Ascend910B4"' >test_target.py

git clone --quiet "$repository" clone
"$repository/.venv/bin/python" -m build --outdir dist clone >build.log
rm -rf clone

for source in dist/*.whl "git+file://$repository"; do
  rm -rf environment data
  "${PYTHON:-$repository/.venv/bin/python}" -m venv environment
  environment/bin/pip install --quiet "$source"
  export NPUBOLT_DATA_DIR=$work/data
  environment/bin/npubolt-server serve --port 0 &
  server=$!
  until [ -s data/url ]; do kill -0 "$server"; sleep 0.2; done
  environment/bin/npubolt run softmax.py
  environment/bin/pytest --npubolt --quiet test_target.py
  ls environment/lib/python3*/site-packages/npubolt-child.pth
  environment/bin/python -c "import httpx, sys; assert '<script' in httpx.get(sys.argv[1]).text" "$(cat data/url)"
  kill "$server"
  wait "$server" || true
  server=
  echo "passed: $source"
done
