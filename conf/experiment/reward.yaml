# @package _global_
# A second stage for the ReGPT in init_from, which rewards the rules it writes; see docs/reward.md.
init_from: shipped
checkpoint_every: 50

model:
  name: regpt_reward
  reward:
    group_size: 6  # rules sampled for each prompt
    top_k: 8
    fact_weight: 0.6  # of novel_fact_score in the reward; rule_score has the rest
    supervised_weight: 0.01  # of the next-token loss, which keeps facts and rules natural
    after_steps: null  # of plain next-token training, in place of init_from

data:
  batch_tokens: 3072

optimizer:
  lr: 0.0006
  weight_decay: 0.0
  warmup_steps: 5

trainer:
  max_steps: 200
  val_check_interval: 100
