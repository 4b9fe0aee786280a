# snakemake --profile profiles/slurm all
__use_yte__: true
__variables__:  # Set these four for your cluster. null leaves the choice to SLURM.
  account: null
  partition: null
  gpu_partition: null  # for the jobs that use a GPU; null is the same as partition
  gpu: "gpu:1"         # as for sbatch --gres; null runs everything on CPUs

executor: slurm
jobs: 50
cores: 8          # of one submission: eight short trainings run side by side, and share one GPU
local-cores: 2    # on the submit host, which only downloads
retries: 2        # each attempt asks for more memory and time
keep-going: true
show-failed-logs: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 10
?if not account:
  slurm-no-account: true

# Short jobs go many to a submission: 560 trainings are 14.
groups:
  train: trainings
  train_on_budget: budgets
  fit_label: labels
  figure: figures
group-components:
  trainings: 40
  budgets: 40
  labels: 40
  figures: 64

default-resources:
  mem_mb: int(attempt * (1500 + 12 * input.size_mb))  # Parquet and text grow tenfold in memory
  runtime: int(attempt * (10 + input.size_mb / 20))
  ?if account:
    slurm_account: ?account
  ?if partition:
    slurm_partition: ?partition

set-resources:
  embed:
    mem_mb: int(attempt * (6000 + 20 * input.size_mb))
    runtime: int(attempt * (60 + 10 * input.size_mb))
    ?if gpu: &gpu
      gres: ?repr(gpu)  # unlike the resource gpu, it is not summed over the jobs of a group
      ?if gpu_partition:
        slurm_partition: ?gpu_partition
  finetune:
    mem_mb: int(attempt * (12000 + 20 * input.size_mb))
    runtime: int(attempt * (120 + 60 * input.size_mb))
    ?if gpu: *gpu
  train: &train
    mem_mb: int(attempt * (3000 + 4 * input.size_mb))
    runtime: int(attempt * (5 + input.size_mb / 20))
    ?if gpu: *gpu
  train_on_budget: *train
