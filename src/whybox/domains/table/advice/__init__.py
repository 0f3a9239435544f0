"""What a person is told of a decision: the principal reasons for it, and the changes that would turn it."""

from whybox.domains.table.advice import cohorts as cohorts  # a run that holds them must find their tag
