"""Concepts that are groups of words, phrases and stock lines: discovered in texts, or listed by the user.

The terms are recurring words, set phrases, stock lines and templates. Each is added to four short texts,
which tells its effect. Terms are clustered by their likeness in the encoder's meaning times their likeness in
effect, so that "good" and "bad" stay apart. A stock line, or a term that is much stronger than its like,
stands alone. Up to 300 groups become candidates.

Groups and listed words have one matcher and one editor. A removal mends only spaces, stray punctuation and
"a" or "an". An addition is one of the three commonest members, spelt as the texts spell it. A stock line goes
to its end of the text. Anything else goes near its median position: between two words if the texts have had
it after the one and before the other, and otherwise between sentences. No other word changes its case, since
a model may read that. The control deletes as many other words.
"""
