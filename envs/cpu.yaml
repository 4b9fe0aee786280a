# Snakemake builds this from a copy, where a relative path would break, so cpu.post-deploy.sh
# installs the project into it.
name: dissensus-cpu
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
