# Save as .github/workflows/kernels.yml. It needs the variable NPUBOLT_URL, the secret NPUBOLT_TOKEN, and the
# variable NPUBOLT_CLIENT: the client as pip finds it, such as git+https://HOST/npubolt.git#subdirectory=client
name: kernels
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  kernels:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the client
        env:
          NPUBOLT_CLIENT: ${{ vars.NPUBOLT_CLIENT }}
        run: pip install "$NPUBOLT_CLIENT"
      - name: Run the kernels' tests
        env:
          NPUBOLT_URL: ${{ vars.NPUBOLT_URL }}
          NPUBOLT_TOKEN: ${{ secrets.NPUBOLT_TOKEN }}
        # With exec, cancelling the workflow reaches npubolt, which cancels its jobs.
        run: exec npubolt run tests/ --target Ascend910B1,Ascend910B4 --junit junit.xml --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit
          path: junit.xml
