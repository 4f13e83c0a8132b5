# The list that the paper's authors released.
name: reanalogy
