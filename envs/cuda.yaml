# Snakemake builds this from a copy, where a relative path would break, so cuda.post-deploy.sh
# installs the project into it.
name: dissensus-cuda
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
