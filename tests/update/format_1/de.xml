<resources>
  <string name="save">Von Hand</string>
  <string name="open">OPEN THE WIDE DOOR</string>
</resources>
