# Add to .gitlab-ci.yml. It needs the CI/CD variables NPUBOLT_URL, NPUBOLT_TOKEN (masked), and NPUBOLT_CLIENT: the
# client as pip finds it, such as git+https://HOST/npubolt.git#subdirectory=client
kernels:
  image: python:3.12
  interruptible: true
  before_script:
    - pip install "$NPUBOLT_CLIENT"
  script:
    - npubolt run tests/ --target Ascend910B1,Ascend910B4 --junit junit.xml --summary summary.md
  artifacts:
    when: always
    expose_as: npubolt
    paths: [summary.md]
    reports:
      junit: junit.xml
