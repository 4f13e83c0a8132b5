defaults:
  - launcher
  - _self_
  - data: null  # the corpus of the first checkpoint, or those of a folder of runs; without one, local
  - benchmark: null  # frozen episodes, in place of data
  - suite: null  # a benchmark for a pretrained LLM
  - llm: null
  - logger: wandb
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

checkpoint: null  # a run, a folder of runs, a .ckpt file, shipped, or a list; null is shipped
predictions: null  # NAME.jsonl, or a list: answers to what export wrote, scored as the model NAME
export: null  # a JSON Lines file to write the episodes or a suite's items to, instead of running them
run_dir: null  # a new folder under runs/; give an earlier launch's folder to resume it
seed: 0

benchmark: null
split: test  # or val, all, or [train,test] for seen and unseen rules side by side
n_rules: 1000  # null for all
methods: [direct, iil]  # and iil_model, iil_verified, retrieval; the other baselines always run
top_k: [2, 6, 10, 14, 18]
n_facts: [2, 5, 8, 12]
n_counterexamples: 0  # strings that the rule rejects, shown beside the facts
noise: 0.0  # the share of facts that are shown with a mistake
temperature: 1.0
n_samples: 1  # outputs for each prompt; with more, there is pass@k
batch_size: 32  # prompts at a time
metrics: {}  # +metrics.NAME=mine.function adds the column NAME

suite:
  name: null  # suite.name=mine.module runs the SUITE of any module; add its options as +suite.KEY=
llm: null
limit: null  # a suite's items for each task and setting; null for all
dry_run: false  # show a suite's prompts and estimate its calls and tokens, but make none

data:
  name: null
  path: null
  dialect: null
  column: null
  sampler: null  # reanalogy or authors; null is authors only if the first checkpoint trained with it

trainer:
  accelerator: auto
  devices: 1
  num_nodes: 1

hydra:
  callbacks:
    check: {_target_: reanalogy.cli.jobs.CheckSweep, settings: reanalogy.evaluation.settings.EvaluateSettings}
