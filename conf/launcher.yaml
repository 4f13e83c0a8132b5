# We name the run folder ourselves, once for all ranks, so Hydra is to write as little as it can.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${sweep_dir:${run_dir}}
    subdir: .
  help:
    template: |-
      Change a setting with key=value, as in trainer.devices=2, or a whole group with group=choice.
      With --multirun, key=a,b runs a job for each value.
      Use a class or function of your own as in examples/, such as +optimizer._target_=torch.optim.AdamW
      or +model._target_=mine.Module when training, and +metrics.NAME=mine.function when evaluating.

      == Groups ==
      $APP_CONFIG_GROUPS
      == Settings ==
      $CONFIG
