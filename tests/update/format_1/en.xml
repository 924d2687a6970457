<resources>
  <string name="save">Save the file now</string>
  <string name="open">Open the wide door</string>
</resources>
