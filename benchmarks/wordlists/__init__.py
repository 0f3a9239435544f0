"""Lists of words: are they credited with nothing else, and is no text slow to edit?"""
