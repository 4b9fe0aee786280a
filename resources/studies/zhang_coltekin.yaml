# All of Zhang and Çöltekin, "Reducing Supervision Uncertainty Induces Model Miscalibration":
# 560 runs. `toxic` is given on request only; take it off the list to run the other three.
datasets:
  - {name: offensive, repeats: keep}  # the paper's 3.6 ratings a post fit counting every row
  - hate_speech
  - toxic
  - aggression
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
