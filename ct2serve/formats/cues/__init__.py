"""What SRT, WebVTT and SubStation share: from timed cues to units, and back.

rows.py       a cue's text as rows of words, with its markup set aside
karaoke.py    the cues that are left as they are
repeats.py    which rows only show again what an earlier cue showed
speeches.py   which rows belong to one speaker, and which cues share a sentence
emphasis.py   the tags that follow their words into the translation
spreading.py  a translated sentence, cut to fit its cues and rows
marks.py      all other markup, set back into a translated row
units.py      these steps in order
"""
