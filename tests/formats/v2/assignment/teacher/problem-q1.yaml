description: A bank screens loans.
target: y
data:
  ID: [1, 2, 3, 4, 5, 6, 7, 8]
  x: [1, 2, 3, 4, 5, 6, 7, 8]
  y: [1, 1, -1, -1, -1, 1, 1, -1]
settings:
  algo: adaboost
  loss: exponential
  eta: 1
  depth: 1
  iterations: 1
  min_leaf: 1
  stump: error
  vote: half
  always_split: false
  features: [x]
  positive: '1'
ask:
  error: 2
