# The paper's protocol: 75,000 calls. One constant answer solves its mapping induction.
defaults: [symbolic]
n_items: 500
cipher: shift
