# Write each answer after its colon, with a space between. Fractions such as -58/3 are fine.
# Write a split as NAME < NUMBER, or as NAME = VALUE for text.
student: "v2"
iteration1.root.candidate[x<0.5].split_impurity:
iteration1.root.candidate[x<1.5].split_impurity:
iteration1.root.candidate[x<3.5].split_impurity:
iteration1.root.candidate[x<6].split_impurity:
iteration1.root.candidate[x<7.5].split_impurity:
iteration1.root.candidate[x<9].split_impurity:
iteration1.root.split:
iteration1.error:
iteration1.alpha:
iteration1.Z:
iteration1.weights: []  # 10 numbers in the sheet's order, with commas between
iteration1.bound:
