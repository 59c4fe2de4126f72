title: Ten points
description: Ten points on a line in two classes, which three small trees together get right.
source: After example 8.1 of Li Hang's Statistical Learning Methods.
target: y
data:
  x: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  y: [1, 1, 1, -1, -1, -1, 1, 1, 1, -1]
settings: {algo: adaboost, features: x}
