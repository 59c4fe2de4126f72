title: House prices
description: The five houses as an exercise, with questions to grade and a new house to price.
target: Price
data:
  ID: [1, 2, 3, 4, 5]
  Size: [800, 900, 1000, 1100, 1200]
  Beds: [2, 2, 3, 3, 4]
  Price: [120, 130, 150, 170, 200]
ask:
  base: 1
  iteration1.residuals: 2
  iteration1.root.split: 2
  iteration1.root.gain: 2
  iteration1.L.weight: 1
  iteration1.R.weight: 1
  iteration1.predictions: 1
new_rows:
  new: {Size: 1000, Beds: 3}
