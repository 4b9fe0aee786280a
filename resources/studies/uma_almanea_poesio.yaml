# Uma, Almanea and Poesio (2022), "Scaling and Disagreements", in one invocation: four losses on each
# dataset's soft label, then the most accurate of them on validation items with ATS.
# `pdis` has to be converted by hand (docs/datasets.md); with that file, add its line back.
datasets:
  - name: gimpel_pos
    seeds: 30
    soft_label: softmax
    conditions: [softmax/ce, softmax/kl, softmax/reverse_kl, softmax/sse]
  # - {name: pdis, soft_label: mace, conditions: [mace/ce, mace/kl, mace/reverse_kl, mace/sse]}
  - name: labelme
    seeds: 30
    soft_label: softmax
    conditions: [softmax/ce, softmax/kl, softmax/reverse_kl, softmax/sse]
    models:
      - {name: mlp, hidden: [128]}
      - {name: mlp_ats, hidden: [128], after: mlp}
  - name: cifar10h
    encoders: [{name: dinov2, image_size: 112}]  # a quarter of the work, for images of 32 pixels
  - name: armis
    nominal: true
    encoders: [multilingual]
encoders: [sbert]
models: [mlp, {name: mlp_ats, after: mlp}]
conditions: [normalised/ce, normalised/kl, normalised/reverse_kl, normalised/sse]
seeds: 10
