# The default of every top-level key that a config leaves out.
datasets: [vader]        # catalogue names, or {name: mine, path: ratings.csv, ...}: docs/guides/study.md
encoders: [sbert]        # sbert, mpnet, toxic_bert, roberta, multilingual, a join such as mpnet+toxic_bert, or {name: e5, model: <hub id or folder>}
models: [mlp]            # mlp, tuned, finetuned, mlp_ats, regression, logistic, or {name: wide, hidden: [1024]}
conditions:              # label/loss; a loss of your own is module:function
  - binary_hard/bce
  - binary_soft/bce
  - likert_hard/cum_ce
  - majority/cum_ce
  - likert_soft/cramer
  - likert_soft/cum_ce
seeds: 5                 # runs per condition, or a list of seeds; significance verdicts need at least 5
split_seed: 0            # draws the 60/20/20 split
resplit: false           # true draws a new split for each seed
temperatures: [0.2, 0.5, 1, 1.5, 2, 4]  # the grid of the temperature table and figure
calibrators: [none, temperature, bias, median]  # also dirichlet; median takes part only for emd and dist_ce
table_calibrator: none   # or best: whether the main table and the figure `comparison` are after calibration
analyses: null           # those that `all` and the report have, as in [calibrators, transfer]; null is all
metrics: []              # your own, as module:function
baseline: null           # a system against which every other is tested; null tests soft against hard
test_metrics: []         # the metrics of those tests; empty stands for the usual ones
table_metrics: []        # the columns of the main table; empty stands for test_metrics, or the main one
figure_systems: []       # the systems that the main figures show; empty stands for all
bootstrap_draws: 1000    # per significance test and interval; more where there are many tests
ece_bins: 10             # of ECE and of the figure `rater_reliability`
select_by: null          # the metric that chooses, calibrates, and stands in figures and findings; null is brier, or rps past 11 levels
precision: null          # the exported model's flag is promised this precision, or...
recall: null             # ...this recall; with neither, it is set for the best F1
max_error: null          # the exported model decides items with at most this error, and leaves the rest
confidence: null         # of those promises; null is 0.95
budget: false            # true also retrains on fewer ratings and on fewer items
per_annotator: false     # true lets the exported model predict for one annotator or one group
with_model: false        # true adds cross-fitted predictions to the target `audit`
figure_width: 7          # inches: 7 is two columns of a paper, and 3.3 is one
figure_formats: [pdf, png, svg]
display_names: {}        # for figures and LaTeX, as in {mine: Our comments, sbert: MiniLM}
predict: {}              # files for a model that exists, as in {posts: {model: FOLDER, path: FILE}}; no dataset is then needed
shard_size: null         # the most texts that one job encodes or predicts; null is 50,000, or 5,000 images
device: auto             # or cpu, cuda or mps, which is an error where it is missing
jobs_per_gpu: 4          # of a local run's jobs, how many may share one card
environment: cpu         # or cuda: the file in envs/ for --software-deployment-method conda
mirror: null             # a folder whose <dataset>/<file> is used instead of a download
published: null          # zhang_coltekin or uma_almanea_poesio: adds that paper's tables and figures
loss_folder: null        # holds the modules of your own losses, labels, metrics and networks; null is the working directory
written_in: null         # set by `dissensus run`, so that the paths follow a move of the folder
