"""The words that are tried as names of parts, when the user gives none."""

_GROUPS = (
    # What is added to a picture, or lies beside its subject.
    "a watermark, printed text, handwriting, a logo, a sticker, a label, a barcode, a ruler, a date stamp, "
    "an arrow, a picture frame, a black border, a white border, a shadow, a bright glare, "
    "a blurry background",
    # Surroundings.
    "blue sky, clouds, a sunset, water, snow, sand, soil, rocks, mountains, grass, trees, a road, "
    "a building, a roof, a window, a door, a fence, a wall, a brick wall, a wooden floor, tiles, a carpet, "
    "a bed, a table",
    # People and animals.
    "a person, a face, eyes, a mouth, a nose, an ear, hair, a hand, an arm, legs, skin, glasses, a dog, "
    "a cat, a horse, a cow, a bird, a fish, an insect, fur, feathers, a beak, a wing, a tail, paws, horns",
    # Plants and food.
    "leaves, a stem, a tree trunk, branches, petals, the centre of a flower, a bud, seeds, fruit, "
    "vegetables, meat, bread",
    # Made things.
    "a car, a wheel, a boat, an aircraft, a bicycle, a sign, a lamp, a screen, a chair, a bottle, a cup, "
    "a plate, a pot, a box, a bag, a ball, a toy, a tool, a handle, a cable, a screw, a circuit board",
    # Clothes.
    "a hat, a shirt, a collar, a sleeve, a pocket, buttons, a zip, a belt, trousers, a skirt, shoes",
    # Materials, patterns and flaws.
    "fabric, leather, metal, glass, paper, wood, stripes, dots, a checked pattern, a grid, a crack, "
    "a scratch, a hole, a stain, rust, smoke, fire",
    # Seen in a laboratory or a clinic.
    "cells, a cell nucleus, blood vessels, bone, a skin lesion, a bubble",
)
WORDS = tuple(word for group in _GROUPS for word in group.split(", "))
