# Any other argument of Lightning's Trainer can be added, as in +trainer.profiler=simple.
accelerator: auto  # cuda if there is one, else cpu
devices: 1  # per node, or auto for every GPU
num_nodes: 1
precision: auto  # bf16-mixed on a GPU that has it, else 32-true; or 16-mixed
compile: auto  # on for CUDA, and off for a CPU
accumulate_grad_batches: 1  # splits each step to save memory; the run stays the same
micro_batch_tokens: null  # the most in one forward pass; it raises the accumulation to suit
attention: flash  # the kernel to try first on a GPU; or cudnn, efficient
gradient_clip_val: 1.0

max_steps: 5200  # under 20 minutes on 2 cores
max_tokens: null  # real ones; the run ends at whichever limit comes first
max_time: null  # HH:MM:SS for this launch; it then saves and ends, and the schedule stays as it is
patience: null  # stop after this many validations without a better loss

log_every_n_steps: 20
val_check_interval: 2000  # steps
val_rules: 256  # 0 turns validation off
val_decoded_rules: null  # how many of them the Fact Score is measured on; null for all
