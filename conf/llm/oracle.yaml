# Each task's own solver, to check a suite from prompt to score.
name: oracle
