"""The training of the VAE: its losses and its schedule."""
