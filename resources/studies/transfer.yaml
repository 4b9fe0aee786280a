# Do soft labels still beat hard ones when a model moves to another dataset of abusive language?
datasets:
  - {name: sbic_dev, test_on: [md_agreement, hs_brexit, convabuse]}
  - {name: md_agreement, test_on: [sbic_dev, hs_brexit, convabuse]}
  - {name: hs_brexit, test_on: [sbic_dev, md_agreement, convabuse]}
  - {name: convabuse, test_on: [sbic_dev, md_agreement, hs_brexit]}
models: [mlp]
conditions: [majority/cum_ce, likert_soft/cum_ce]
baseline: majority/cum_ce
select_by: brier_binary  # the scales differ
analyses: [transfer]
seeds: 5
