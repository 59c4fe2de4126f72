title: Tennis weather
description: Fourteen days, and whether each was fit for tennis.
source: From J. R. Quinlan, Induction of Decision Trees (1986).
target: Play
data:
  - {Day: D1, Outlook: Sunny, Temperature: Hot, Humidity: High, Wind: Weak, Play: No}
  - {Day: D2, Outlook: Sunny, Temperature: Hot, Humidity: High, Wind: Strong, Play: No}
  - {Day: D3, Outlook: Overcast, Temperature: Hot, Humidity: High, Wind: Weak, Play: Yes}
  - {Day: D4, Outlook: Rain, Temperature: Mild, Humidity: High, Wind: Weak, Play: Yes}
  - {Day: D5, Outlook: Rain, Temperature: Cool, Humidity: Normal, Wind: Weak, Play: Yes}
  - {Day: D6, Outlook: Rain, Temperature: Cool, Humidity: Normal, Wind: Strong, Play: No}
  - {Day: D7, Outlook: Overcast, Temperature: Cool, Humidity: Normal, Wind: Strong, Play: Yes}
  - {Day: D8, Outlook: Sunny, Temperature: Mild, Humidity: High, Wind: Weak, Play: No}
  - {Day: D9, Outlook: Sunny, Temperature: Cool, Humidity: Normal, Wind: Weak, Play: Yes}
  - {Day: D10, Outlook: Rain, Temperature: Mild, Humidity: Normal, Wind: Weak, Play: Yes}
  - {Day: D11, Outlook: Sunny, Temperature: Mild, Humidity: Normal, Wind: Strong, Play: Yes}
  - {Day: D12, Outlook: Overcast, Temperature: Mild, Humidity: High, Wind: Strong, Play: Yes}
  - {Day: D13, Outlook: Overcast, Temperature: Hot, Humidity: Normal, Wind: Weak, Play: Yes}
  - {Day: D14, Outlook: Rain, Temperature: Mild, Humidity: High, Wind: Strong, Play: No}
settings:
  algo: tree
  criterion: entropy
  multiway: true
  features: [Outlook, Temperature, Humidity, Wind]
