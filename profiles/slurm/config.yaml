# snakemake --profile profiles/slurm all
__use_yte__: true
__definitions__:
  - from os import environ
  - from re import fullmatch
  - from sys import exit
__variables__:  # Export these for your cluster. Without one, the choice is left to SLURM.
  account: ?environ.get("DISSENSUS_ACCOUNT")
  partition: ?environ.get("DISSENSUS_PARTITION")
  gpu_partition: ?environ.get("DISSENSUS_GPU_PARTITION")  # for the jobs that use a GPU
  gpu: ?environ.get("DISSENSUS_GPU", "gpu:1")  # as for sbatch --gres; empty keeps to CPUs

executor: slurm
jobs: 50
cores: 8          # of one submission: eight short trainings run side by side, and share one GPU
local-cores: 2    # on the submit host, which only downloads
retries: 2        # each attempt asks for more memory and time
keep-going: true
keep-incomplete: true  # or one failure in a group would delete the others' outputs
show-failed-logs: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
?if not account:
  slurm-no-account: true

# Short jobs go many to a submission: 560 trainings are 14.
groups:
  train: trainings
  train_on_budget: budgets
  train_fold: folds
  fit_label: labels
  figure: figures
group-components:
  trainings: 40
  budgets: 40
  folds: 40
  labels: 40
  figures: 64

default-resources:
  mem_mb: int(attempt * (1500 + 12 * input.size_mb))  # Parquet and text grow tenfold in memory
  runtime: int(attempt * (10 + input.size_mb / 20))
  ?if account:
    slurm_account: ?account
  ?if partition:
    slurm_partition: ?partition

# The memory and time of reading, embedding, fine-tuning and predicting: src/dissensus/workflow/resources.py.
set-resources:
  train: &train
    mem_mb: int(attempt * (3000 + 4 * input.size_mb))
    runtime: int(attempt * (5 + input.size_mb / 20))
    ?if gpu: &gpu
      # Unlike the resource gpu, neither is summed over the jobs of a group.
      ?if fullmatch(r"[\w.:]+", gpu):
        gres: ?repr(gpu)
      ?elif "," in gpu:
        gres: ?exit("DISSENSUS_GPU names several resources, and the SLURM plugin takes one. Leave it empty, and put the list in SBATCH_GRES.")
      ?else:  # the plugin takes no hyphen in gres, as in gpu:a100-80gb:1
        slurm_extra: ?repr("--gpus-per-node=" + gpu.removeprefix("gpu:"))
      ?if gpu_partition:
        slurm_partition: ?gpu_partition
  train_on_budget: *train
  train_fold: *train
  ?if gpu:
    embed: *gpu
    finetune: *gpu
    predict: *gpu
