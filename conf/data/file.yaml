# Your own rules, from data.path.
name: file
