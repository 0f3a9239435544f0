"""The closed classes of English words that tell where a clause begins. Other languages go by punctuation."""

# ruff: noqa: SIM905
COORDINATORS = ("and", "&", "or", "plus", "so", "also", "then")
CONTRASTS = ("but", "yet", "however", "although", "though", "even though", "while", "whereas")
CONJUNCTIONS = (*COORDINATORS, *CONTRASTS)
TRAILING = ("with", "despite", "in spite of", "except", "because", "due to", "which", "if", "albeit")
"""These begin a phrase that a clause can do without."""
POINTING = frozenset("also however though although but either otherwise still only he she".split())
"""A clause with one of these leans on the words around it."""
JUDGING = frozenset("not no never will would should won't wouldn't can't don't i'll we'll i'd".split())
"""A clause with one of these is often a verdict, as "I would go again" and "never again" are."""
CLITICS = ("s", "d", "m", "ll", "re", "ve")
"""What follows the apostrophe in "it's" and its like."""
COPULAS = ("is", "are", "was", "were")
PRONOUNS = frozenset("i we you he she it they there everything everyone nothing nobody".split())
POSSESSIVES = frozenset("our my their his her its your".split())
DETERMINERS = POSSESSIVES | frozenset("the this that these those all a an every each".split())
AUXILIARIES = frozenset(
    """am is are was were has have had do does did can cannot could will would shall should may might must
    isnt arent wasnt werent dont doesnt didnt cant couldnt wont wouldnt""".split()
)
VERBS = frozenset(
    """ate became began bought brought came chose drank fell felt forgot found gave got heard kept knew left
    lost made meant met paid put ran said sat saw sent spent stood thought told took went wrote
    comes feels gets gives goes keeps lacks leaves looks makes needs remains says seems takes tastes wants
    works""".split()
)
DEPENDENT = frozenset(
    """about after as at because before besides by despite due during especially even except for from if in
    including just like of on once other since such than to unless until upon what when whenever where
    whether which who whose with without""".split()
)
"""What begins with one of these cannot stand alone."""
ABBREVIATIONS = frozenset("mr mrs ms dr prof st vs e.g i.e approx inc ltd jr sr a.m p.m u.s".split())
