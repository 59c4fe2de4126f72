title: Tennis weather
description: Fourteen days, and whether each was fit for tennis.
source: From J. R. Quinlan, Induction of Decision Trees (1986).
target: Play
data:
  - {ID: D1, Outlook: Sunny, Temperature: Hot, Humidity: High, Wind: Weak, Play: No}
  - {ID: D2, Outlook: Sunny, Temperature: Hot, Humidity: High, Wind: Strong, Play: No}
  - {ID: D3, Outlook: Overcast, Temperature: Hot, Humidity: High, Wind: Weak, Play: Yes}
  - {ID: D4, Outlook: Rain, Temperature: Mild, Humidity: High, Wind: Weak, Play: Yes}
  - {ID: D5, Outlook: Rain, Temperature: Cool, Humidity: Normal, Wind: Weak, Play: Yes}
  - {ID: D6, Outlook: Rain, Temperature: Cool, Humidity: Normal, Wind: Strong, Play: No}
  - {ID: D7, Outlook: Overcast, Temperature: Cool, Humidity: Normal, Wind: Strong, Play: Yes}
  - {ID: D8, Outlook: Sunny, Temperature: Mild, Humidity: High, Wind: Weak, Play: No}
  - {ID: D9, Outlook: Sunny, Temperature: Cool, Humidity: Normal, Wind: Weak, Play: Yes}
  - {ID: D10, Outlook: Rain, Temperature: Mild, Humidity: Normal, Wind: Weak, Play: Yes}
  - {ID: D11, Outlook: Sunny, Temperature: Mild, Humidity: Normal, Wind: Strong, Play: Yes}
  - {ID: D12, Outlook: Overcast, Temperature: Mild, Humidity: High, Wind: Strong, Play: Yes}
  - {ID: D13, Outlook: Overcast, Temperature: Hot, Humidity: Normal, Wind: Weak, Play: Yes}
  - {ID: D14, Outlook: Rain, Temperature: Mild, Humidity: High, Wind: Strong, Play: No}
settings: {algo: tree, criterion: entropy, multiway: true}
