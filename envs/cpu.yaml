# From the root of the checkout: conda env create --file envs/cpu.yaml
name: dissensus
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --extra-index-url https://download.pytorch.org/whl/cpu
      - --constraint ../constraints.txt
      - --editable ..
