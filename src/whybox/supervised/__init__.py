"""Concepts that a user has labelled: classifiers read them, and missing labels are imputed.

- Features are standardised numbers, the 30 commonest categories, and a date's time, hour and weekday.
  Identifiers are ignored. Aligned images are read through a dictionary of 5 × 5 patches (Coates, Ng and Lee,
  2011) at up to 48 × 48, and photographs and texts through an encoder.
- Classifiers are logistic regressions, joined by a network where that cuts the held-out loss by 5%. They are
  cross-fitted and calibrated. A concept is unreliable with under 30 labels, under 5 outside its commonest
  value, or an AUC not clearly over 0.55.
- Missing labels are drawn jointly, given the classifiers, the score and the other labels. If only alerts were
  labelled, the classifiers are refined by EM on a Gaussian mixture, and the intervals leave out the error of
  that extrapolation.
"""
