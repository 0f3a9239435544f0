"""Causal models over concepts: the discrete default, and DiConStruct as published."""
