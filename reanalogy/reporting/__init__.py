"""From scored samples to means with intervals, and on to files, tables, figures and pages."""
