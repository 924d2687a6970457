de:
  save: Von Hand
  steps:
    - OPEN THE WIDE DOOR
  width: 80
