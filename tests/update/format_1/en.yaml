en:
  save: Save the file now
  steps:
    - Open the wide door
  width: 80
