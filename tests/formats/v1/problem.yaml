title: Every key of a problem file
source: Made up.
description: Text, gaps, weights, a forced split and questions.
target: Price
data:
  ID: [a, b, c, d, e]
  Size: [800, 900, 1000, NA, 1200]
  Garden: [no, no, yes, yes, no]
  Count: [1, 1, 2, 1, 1]
  Price: [120, 130, 150, 170, 210]
settings:
  algo: xgb
  weight: Count
  learning-rate: 0.5
  lambda: 1
  min_child_weight: 1
  iterations: 1
  force: Size<950
ask:
  base: 1
  iteration1.gradients: 2
  iteration1.root.split: 1
  iteration1.root.candidate[Garden=yes].gain: 1
  iteration1.L.weight: 1
  predict.new: 1
new_rows: {new: {Size: 1000, Garden: no}}
tolerance: {abs: 0.05}
