# Zhang and Çöltekin's design on the dev part of Offensive alone: 140 runs, for a laptop.
datasets:
  - {name: sbic_dev, repeats: keep}  # as in the paper's study
encoders: [roberta, sbert]
conditions:
  - binary_hard/bce
  - binary_soft/bce
  - likert_hard/cum_ce
  - likert_hard/cum_kl
  - likert_soft/cramer
  - likert_soft/cum_ce
  - likert_soft/cum_kl
seeds: 10
resplit: true
published: zhang_coltekin
