"""Concepts of aligned images: the on/off switches of a VAE (Tran et al., 2022)."""
