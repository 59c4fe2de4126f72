# Homework 3
# Due on Friday. Show two decimals.
# Write each answer after its colon, with a space between. Fractions such as -58/3 are fine.
# Write a split as NAME < NUMBER, or as NAME = VALUE for text.
student:

# q1
# A bank screens loans.
q1.iteration1.error:

# q2
q2.iteration1.root.split:
# What does the left leaf add before shrinking?
q2.iteration1.L.weight:
# Why does a larger λ shrink it? (3 points) Answer in words, on one line or more.
q2.discuss:
