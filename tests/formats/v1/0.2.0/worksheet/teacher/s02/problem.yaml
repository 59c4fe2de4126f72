title: House prices
target: Price
data:
  ID: [1, 2, 3, 4, 5]
  Size: [800, 900, 1000, 1100, 1200]
  Beds: [2, 2, 3, 3, 4]
  Price: [125, 145, 145, 180, 220]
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
  features: [Size, Beds]
ask:
  base: 1
  iteration1.residuals: 2
  iteration1.root.split: 2
  iteration1.root.gain: 2
  iteration1.L.weight: 1
  iteration1.R.weight: 1
  iteration1.predictions: 1
new_rows:
  new:
    Size: 1000
    Beds: 3
