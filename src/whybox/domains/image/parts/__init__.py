"""Parts of photographs: found among an encoder's patches, and removed or added in the real picture.

1. DINOv2 (Oquab et al., 2023) gives features for 16 × 16 patches of up to 800 photographs. The mean at each
   position is taken off, or parts would follow position.
2. *Marks* are directions among the whitened features that each photograph plainly has or plainly lacks. They
   find small things, such as stickers, of which k-means sees too few patches.
3. The other patches form up to 40 clusters by k-means. Edits take those that avoid the rim for the main
   object. A large one is split in two by how its patches differ within a photograph, so that a rose parts
   into heart and rim, and not red roses from pink.
4. A guided filter (He and Sun, 2015) and each part's colours in that photograph draw the masks to its edges.
5. A removal is filled by push-pull (Gortler et al., 1996), with grain copied from nearby. Where it opens the
   main object, the fill comes from the background. An addition pastes one of seven real examples, at its
   place and scale relative to the main object.
6. A stamp is pasted without the ground that it was cut from.
"""
