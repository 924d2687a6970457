"""What is not prose, and so is kept: the one place that decides this, for all formats.

`shapes.py` judges a text by itself, and the pipeline asks it about every segment. The other modules
judge by what a file says about a text, such as its key, its style or its language. A reader asks
them, and marks the unit as kept, or makes a code of a part of it.
"""
