# Write each answer after its colon, with a space between. Fractions such as -58/3 are fine.
# Write a split as NAME < NUMBER, or as NAME = VALUE for text.
student: "s01"
base:
iteration1.residuals: []  # 5 numbers in the sheet's order, with commas between
iteration1.root.split:
iteration1.root.gain:
iteration1.L.weight:
iteration1.R.weight:
iteration1.predictions: []  # 5 numbers in the sheet's order, with commas between
