"""The ways in which models write an arrow."""

ARROW = r"→|⟶|⇒|⟹|↦|➔|=>|::=|-->|\\(?:to|mapsto|(?:long)?[rR]ightarrow)(?![a-z])"
