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
FILLER = frozenset(CLITICS) | frozenset(
    """the a an this that these those my our your its their i me we us you it they them
    am is are was were be been and or of to in on at for with as by""".split()
)
"""These say nothing on their own. "She" and "not" are left out, since a model may well turn on them."""
ABBREVIATIONS = frozenset("mr mrs ms dr prof st vs e.g i.e approx inc ltd jr sr a.m p.m u.s".split())
FOREIGN = frozenset("el él ella la le les los las de que y et il um uma der die das und ich".split())
"""Common words of languages in which "a" or "an" is no article."""
DEFINITE = frozenset(
    """United States, United States of America, US, USA, United Kingdom, UK, United Arab Emirates, UAE,
    Netherlands, Philippines, Bahamas, Maldives, Gambia, Czech Republic, Dominican Republic""".replace(
        "\n    ", " "
    ).split(", ")
)
"""Names that take "the"."""
FORMS = {
    word: (f"{owner} {target} {owned} {target}{ending}".split())
    for owner, target, owned, ending in (
        ("his", "him", "his", "self"),
        ("her", "her", "hers", "self"),
        ("their", "them", "theirs", "selves"),
    )
    for word in (owner, target, owned)
}
"""For each form of a pronoun, all but the subject's: that before a noun first."""
EITHER = frozenset("back home past only very so more most once next then all every right last first".split())
"""After "her", each of these begins a noun phrase only if a noun follows."""
NO_NOUNS = (AUXILIARIES | DEPENDENT | DETERMINERS | PRONOUNS | set(CONJUNCTIONS)).difference(
    ["will", "still", "every", "just"]
) | frozenset(
    """above across again against along alone already always among anymore anything anyway anywhere apart
    around aside away behind below beside between down enough ever forever her here herself him himself how
    instead into me much near never no not now off often onto out outside over some something sometimes them
    through throughout today together tomorrow tonight too toward towards twice under up us well why within
    yesterday""".split()
)
"""No noun phrase goes on with one of these after "his" or "her"."""
CAUSATIVES = frozenset(
    """let lets letting make makes made making help helps helped see sees saw seen seeing watch watches
    watched watching hear hears heard find finds found keep keeps kept leave leaves left leaving have
    had want""".split()
)
PREDICATES = frozenset(
    """act alive angry appear attractive be become believe come cry dance dead die do fall feel find get
    give go happy know laugh leave live look make perform play realize run sad safe say see seem sing
    sit sleep smile sound speak stay suffer take talk think understand wait walk want win""".split()
)
"""After one of the `CAUSATIVES` and "her", these say what she does or is, as do most participles."""
NOUNS = frozenset(
    "acting ally bed belly bully clothing family reply ring singing timing wedding writing".split()
)
"""These end as verbs and adverbs do."""
PARTICIPLES = frozenset("being doing getting going having living making playing trying who's working".split())
"""After a name, these begin a clause about it."""
SPEAKING = frozenset("in into from speak speaks spoke speaking spoken learn learning understand".split())
"""After one of these, "French" with no noun is the language."""
TITLES = frozenset(
    """aunt auntie brother captain cousin dear detective doctor father grandma grandpa king lady lord miss
    mother old prince princess professor queen saint sir sister uncle young""".split()
)
"""These stand before a first name."""
