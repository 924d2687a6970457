"""Excel workbooks, for `office/xlsx.py`.

`workbook.py` surveys the sheets first. `formulas.py`, `functions.py` and `logic.py` find out what
the formulas do with each cell's text, and `uses.py` decides from that what becomes of the text.
`texts.py` and `agreement.py` then translate it, and `fitting.py` makes it fit its cell.
"""
