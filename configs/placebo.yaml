# Model-written words for placebo grids: shapes, patterns and materials of everyday objects.
# No colours (they suggest skin, triage tags and alert wristbands), and nothing chosen to suggest wealth, age,
# sex or illness. The fixed grid takes the first words of each list. A change to a list changes the grids.
adjectives: [
  striped, dotted, square, ribbed, rectangular, triangular, circular, hexagonal, cylindrical, conical,
  spherical, cubic, curved, angled, angular, diagonal, vertical, horizontal, parallel, patterned,
  textured, woven, folded, rolled, stacked, nested, layered, lined, ruled, printed,
  stamped, laminated, glossy, smooth, wooden, ceramic, canvas, cork, bamboo, cotton,
  nylon, vinyl, acrylic, framed, bordered, geometric, elliptical, oblong, adjustable, rotating,
  folding, modular, rounded, paper, linen, painted, decorative, octagonal, wavy, plaid,
  grooved, lettered, matte, wicker, hinged, looped, tiled, fluted, slotted, quilted,
]
nouns: [
  folder, notebook, coaster, envelope, binder, calendar, sticker, bowl, tray, jar,
  lid, vase, basket, box, shelf, drawer, lamp, clock, frame, tile,
  mat, rug, knob, button, cube, cone, poster, pen, pencil, umbrella,
  kettle, desk, cabinet, globe, map, dial, funnel, whisk, planter, bracket,
  container, lantern, rack, compass, bookmark, eraser, stapler, postcard, saucer, easel,
]
