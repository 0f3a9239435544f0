"""The training of the VAE: its losses and its schedule.

The published method (Tran et al., 2022): switches are relaxed Bernoulli draws, and variants are |z| + 0.5 for
a normal z, so that "on" is never near "off". The flow I(γ;Y) weighs each pattern by p*, its mean probability
in the batch, and averages the model's answer over N_c decodings of it. Beyond four switches it covers the 32
commonest patterns.

The recipe has the paper's networks, and its weights for digits: λ₁ = λ₂ = 1, λ₃ rising to 100, λ₄ = 1,000 and
λ_CE = 50. We read the paper as follows:

- TTE and Eq. 11 sum over distinct classes, or TTE would be a constant. Eq. 4 compares γ with a prior of ½.
- Proposition 1 lacks its logarithm, Algorithm 1 accumulates the mean answer of Eq. 6, and the variants' shift
  is δ.
- The batch is 256, and λ₃ for clothes is 10. The open values are N_c = 100, the L1 norm in Eq. 9, λ_R = 1,
  and the factor 1.5.
- Eq. 9 and 10 average over the switches. Here each image of a batch has one switch flipped, which has the
  same mean.
- Table 1 lists two layers twice, and Table 2 has two heads that feed nothing.
"""
