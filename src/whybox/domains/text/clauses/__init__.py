"""Named concepts of text: each lives in some clauses, and is edited with clauses of real texts.

1. MiniLM (Wang et al., 2020; Reimers and Gurevych, 2019) embeds each clause. A linear model gives the chance
   that it mentions a concept, and with what value. It learns from labels on whole texts through a noisy-or
   (Maron and Lozano-Pérez, 1998).
2. Clauses that clearly give one concept one value, say nothing of the others, and can stand in another text
   become *donors*. Each is cut to its longest stretch that is particular to nobody.
3. An edit replaces each of the concept's clauses by a near donor, or keeps its subject and borrows a
   predicate. Where a clause speaks of two concepts, the other's half stays. A text that was silent gets a
   typical donor as a new sentence, at the median position of such clauses.
4. The six edits differ in their donors, and in how sure they must be that a clause speaks of the concept.
5. A mean effect's interval adds, in squares, the sampling of texts and the gap to the furthest of the six.
   What the reader overlooks stays in the text, so the interval then reaches further from zero, by the effect
   times the reader's error rate.
"""
