# The ArMIS model of Uma, Almanea and Poesio: the encoder is trained too. Each run stores its
# own copy (85 MB). With a GPU, raise the seeds to the paper's 10 and add its other losses.
datasets:
  - {name: armis, nominal: true}
encoders: [multilingual]  # in place of the paper's AraBERT
models: [mlp, {name: finetuned, finetune: true}]
conditions: [normalised/ce]
seeds: 1
