mode: auto  # online if you are logged in, else offline; or offline, or disabled
project: reanalogy
entity: null
name: null
tags: []
group: null  # null is the sweep, or else the run and its evaluations
log_model: false  # at the end, upload last.ckpt and best.ckpt as artifacts
log_samples: false  # upload some validation rules and facts even if the rules are your own
