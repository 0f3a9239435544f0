"""What a person is told of a decision: the principal reasons for it, and the changes that would turn it."""
