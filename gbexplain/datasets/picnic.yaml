title: Picnic or not
description: Made-up days with text features, missing values and a yes-or-no target.
target: Picnic
data:
  - {Sky: sun, Temp: 24, Windy: no, Picnic: yes}
  - {Sky: sun, Temp: 14, Windy: yes, Picnic: no}
  - {Sky: cloud, Temp: 21, Windy: no, Picnic: yes}
  - {Sky: rain, Temp: 17, Windy: yes, Picnic: no}
  - {Sky: sun, Temp: NA, Windy: yes, Picnic: yes}
  - {Sky: rain, Temp: 19, Windy: no, Picnic: no}
  - {Sky: NA, Temp: 26, Windy: no, Picnic: yes}
  - {Sky: cloud, Temp: 14, Windy: no, Picnic: no}
settings: {iterations: 2}
