"""Concepts of aligned images: the on/off switches of a VAE (Tran et al., 2022).

The default keeps the published VAE, and adds what it takes to edit real images for a model that can only be
called.

1. A small network, the stand-in, learns the model's answers. If nothing predicts them, the fit finds no
   concept.
2. *Cues* are tints, and windows whose ink has two plain levels. Each is moved between images, and becomes a
   concept if that changes the answers.
3. Where cues leave the answer open, a search gives each class the binary code that best fits its mean image
   as a sum of parts. `"auto"` takes the fewest parts that explain 55% of the variance between the means.
4. Each concept is confined to the cells where the answer moves. What sets a class apart elsewhere goes to
   `ignored_`.
5. The VAE learns the images, with its switches taught by steps 2 and 3. An edit blends the flipped decoding
   into the real image.
6. Edits are pulled toward real images of their target class. They pay for change outside their part, in the
   wrong direction, or to half-tones. The stand-in, which keeps learning from the model's answers on edits,
   steers them gently.
7. In colour, large changes get real detail from patches of training images. A convolutional generator would
   be twenty times slower.

Step 6 trains on a nearest-neighbour vote, so the `witness` figure is not independent of the method, though
its images are others. For a quantity, the classes are low and high about the median, and for labels that hold
together, the 32 commonest sets.
"""
