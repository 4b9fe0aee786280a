datasets: [{name: mine, path: ratings.csv, positive_from: 4}]
encoders: [{name: tiny, model: tiny}]
models:
  - {name: tuned, hidden: [8]}
  - {name: trained, like: finetuned, max_epochs: 1}
conditions: [likert_soft/cum_ce]
seeds: 1
per_annotator: true
