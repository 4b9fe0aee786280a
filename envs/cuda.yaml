# From the root of the checkout: conda env create --file envs/cuda.yaml
# On Linux, the default build of torch brings its own CUDA libraries.
name: dissensus-cuda
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint ../constraints.txt
      - --editable ..
