# The paper's second study: the same task with more units.
defaults: [symbolic_paper]
tasks: grouping
experiments: application
polygons: [30, 45, 60, 75, 90]
