# The task for lm-evaluation-harness. Give this folder as --include_path.
task: reanalogy_v1
custom_dataset: !function reanalogy.harnesses.lm_eval_task.dataset
test_split: test
output_type: generate_until
doc_to_text: prompt
doc_to_target: answer
num_fewshot: 0  # examples would be drawn from the test set
generation_kwargs:
  until: []  # the default would stop at the first blank line
  do_sample: false
  max_gen_toks: 1024
process_results: !function reanalogy.harnesses.lm_eval_task.process_results
metric_list:
  - {metric: rule_score, aggregation: mean, higher_is_better: true}
  - {metric: fact_score, aggregation: mean, higher_is_better: true}
  - {metric: novel_fact_score, aggregation: mean, higher_is_better: true}
  - {metric: fact_score_prefix, aggregation: mean, higher_is_better: true}
  - {metric: rule_recall, aggregation: mean, higher_is_better: true}
  - {metric: rule_rejection, aggregation: mean, higher_is_better: true}
  - {metric: rule_compiles, aggregation: mean, higher_is_better: true}
  - {metric: rule_fits, aggregation: mean, higher_is_better: true}
  - {metric: rule_exact, aggregation: mean, higher_is_better: true}
  - {metric: timed_out, aggregation: mean, higher_is_better: false}
metadata:
  version: 1
