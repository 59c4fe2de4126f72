title: Ten points
source: After example 8.1 of Li Hang's Statistical Learning Methods.
target: y
data:
  ID: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  x: [1, 0, 1, 5, 6, 5, 5, 9, 8, 11]
  y: [1, -1, -1, -1, 1, -1, 1, 1, 1, 1]
settings:
  algo: adaboost
  loss: exponential
  eta: 1
  depth: 1
  iterations: 1
  min_leaf: 1
  stump: error
  vote: half
  features: [x]
  positive: '1'
ask:
  iteration1.root.candidate[x<0.5].split_impurity: 0.5
  iteration1.root.candidate[x<3].split_impurity: 0.5
  iteration1.root.candidate[x<5.5].split_impurity: 0.5
  iteration1.root.candidate[x<7].split_impurity: 0.5
  iteration1.root.candidate[x<8.5].split_impurity: 0.5
  iteration1.root.candidate[x<10].split_impurity: 0.5
  iteration1.root.split: 1
  iteration1.error: 1
  iteration1.alpha: 1
  iteration1.Z: 1
  iteration1.weights: 1
  iteration1.bound: 1
