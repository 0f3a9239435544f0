"""DiConStruct, as published.

- The slides' cross-entropies lack their minus signs.
- `do(C = 1)` is an infinite logit. Here it is `logit(1 − clamp)`, and the answer depends strongly on `clamp`.
- Local weights read the score that they predict, so their fidelity is no evidence of an explanation.
  `local_score=False` stops that.
- A variable with V values has V − 1 logits. The slides give no widths or training, so we use layers of 64 and
  32 units, and Adam for at most 1,500 steps.
- These variants keep no remainder and make no edits, so `before` is not the model's score, and a what-if has
  no interval.
"""
