# KB13 (Kushman and Barzilay, 2013), in the brics dialect.
name: kb13
