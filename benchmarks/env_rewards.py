"""Show what cheap strategies earn from `reanalogy.env`, and how fast `reward` scores them."""

import re
import time
from statistics import fmean

from reanalogy.env import reward, score, tasks
from reanalogy.scoring.baselines import charset, template

STRATEGIES = {
    "true rule": lambda task: task["rule"],
    ".*": lambda task: ".*",
    "copy": lambda task: re.escape(task["facts"][0]),
    "list": lambda task: "|".join(map(re.escape, task["facts"])),
    "charset": lambda task: charset(task["facts"]),
    "template": lambda task: template(task["facts"]),
}

rows = list(tasks("pypi", n=1000))
columns = {key: [row[key] for row in rows] for key in rows[0]}
for name, strategy in STRATEGIES.items():
    replies = [f"The pattern is:\n<answer>{strategy(row)}</answer>" for row in rows]
    start = time.process_time()
    earned = fmean(reward(replies, **columns))
    speed = len(rows) / (time.process_time() - start)
    rule_score = fmean(scores["rule_score"] for scores in map(score, replies, rows))
    print(f"{name}: rule_score {rule_score:.2f}, reward {earned:.2f}, {speed:,.0f} a second")
