datasets:
  - {name: rudeness, path: docs/example/ratings.csv, positive_from: 4, test_on: [later]}
  - {name: later, path: docs/example/later.csv, positive_from: 4, models: [mlp]}
loss_folder: docs/example
models:
  - mlp
  - {name: keywords, predictions: docs/example/keywords.csv}
conditions:
  - majority/ce
  - likert_soft/ce
  - likert_soft/focal:loss(gamma=[1, 2])
select_by: emd
baseline: likert_soft/ce
table_metrics: [brier]
table_calibrator: best
analyses: [calibrators, significance, validation, transfer]
figure_width: 3.3
figure_formats: [pdf]
display_names:
  focal:loss: focal
  keywords: Keyword rule
  rudeness: Rudeness
  later: Later posts
