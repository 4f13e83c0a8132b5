"""Metrics of your own. Each gets one output, and becomes a column in every table.

python evaluate.py +metrics.length=examples.metric.length n_rules=20
"""

from reanalogy.scoring import Sample


def length(sample: Sample) -> int | None:
    """The length of the new fact. None leaves an output out of the mean."""
    return None if sample.fact is None else len(sample.fact)


def short(sample: Sample) -> bool | None:
    """Whether the inferred rule is right, and no longer than the true one."""
    if "rule_score" not in sample.scores:  # the method infers no rule
        return None
    return sample.scores["rule_score"] == 1 and len(sample.inferred_rule or "") <= len(sample.rule)
