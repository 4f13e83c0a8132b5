defaults:
  - launcher
  - _self_
  - data: local
  - model: regpt
  - backbone: lfm2_tiny
  - optimizer: muon
  - trainer: default
  - logger: wandb
  - callbacks: null
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

# To use a class of your own, add +model._target_=, +backbone._target_= or +optimizer._target_=; see examples/.
seed: 0
run_dir: null  # a new folder under runs/; to resume a run, repeat its command with its folder here
checkpoint_every: 500  # steps; null saves by the clock alone
checkpoint_minutes: 10  # and whenever this long has passed since the last save
keep_every: null  # also keep checkpoints/step_000500.ckpt and so on
init_from: null  # shipped, a run, an export or a hub name; it decides the backbone and the defaults of model, data and lr
objective: null  # the metric that a job returns to a sweeper; null is val/loss
scheduler: {}  # any of torch's, in place of our warm-up and decay: +scheduler._target_=package.Class
callbacks: {}  # any of Lightning's, as in +callbacks.NAME._target_=package.Class

data:
  path: null  # the rules of data=file
  column: null  # the column or key that holds them, where its name doesn't show that
  dialect: null  # python, brics, or for a file javascript or pcre; null is the corpus's own
  n_rules: null  # train on the first N of the corpus's training rules; null for all
  sampler: reanalogy  # or exrex, or authors for the one that the paper used
  n_facts: [2, 12]  # fewest and most in a sequence, or one number
  n_counterexamples: null  # the most strings in a sequence that its rule rejects
  noise: null  # the share of facts that are shown with a mistake
  varied_rules: null  # the share of sequences whose rule gets other words, or another rule's end
  natural_facts: null  # the share whose facts look like people's values
  batch_tokens: 4096  # in a step, over all ranks and accumulation
  workers: null  # processes per rank, to load and to work out rewards; null is a GPU's spare cores, and 0 on a CPU

hydra:
  callbacks:
    check: {_target_: reanalogy.cli.jobs.CheckSweep, settings: reanalogy.training.settings.TrainSettings}
