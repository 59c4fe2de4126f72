title: Rent by floor area
description: Gradient boosting in full steps. Try it with --loss absolute too.
source: After Terence Parr and Jeremy Howard, "How to explain gradient boosting".
target: Rent
data:
  SqFeet: [750, 800, 850, 900, 950]
  Rent: [1160, 1200, 1280, 1450, 2000]
settings: {algo: gb, eta: 1}
