student: s01
base: 155
iteration1:
  gradients: [35, 25, 10, -15, -55]
  root:
    split: Size < 950
    candidate[Garden=yes]: {gain: 12.5}
  L: {weight: -60/3}
predict.new: 161
