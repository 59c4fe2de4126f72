target: Price
data:
  ID: [1, 2, 3, 4, 5]
  Size: [800, 900, 1000, 1200, 1500]
  Price: [120, 130, 160, 170, 190]
settings:
  algo: xgb
  loss: squared
  eta: 0.5
  lambda: 1
  gamma: 0
  alpha: 0
  min_child_weight: 0
  gain: raw
  depth: 1
  iterations: 1
  min_leaf: 1
  features: [Size]
ask:
  root.split: 2
  L.weight:
    points: 1
    text: What does the left leaf add before shrinking?
  discuss:
    points: 3
    by_hand: true
    text: Why does a larger λ shrink it?
