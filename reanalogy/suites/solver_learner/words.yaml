# The words that questions are drawn from. Changing them, or their order, changes the items.

# Any one word determines its cipher: none is in alphabetical order, or in the reverse order.
cipher: [
  anchor, animal, autumn, balance, basket, blanket, bridge, bronze, butter, cabinet, camera, candle,
  canyon, carpet, castle, circle, climate, compass, copper, cotton, country, crystal, curtain,
  desert, diamond, doctor, dolphin, dragon, engine, evening, example, fabric, falcon, feather,
  forest, fortune, freezer, galaxy, garden, giraffe, glacier, guitar, hammer, harbor, harvest,
  helmet, history, horizon, island, jacket, jigsaw, journal, jungle, kitchen, ladder, lantern,
  leather, library, lizard, machine, magnet, market, meadow, mirror, mixture, monkey, morning,
  napkin, needle, number, object, ocean, orange, orchard, oxygen, painter, parrot, pencil, pepper,
  picture, planet, pocket, puzzle, quarter, question, quiver, rabbit, rainbow, river, rocket,
  saddle, science, shadow, silver, spider, square, station, summer, teacher, temple, thunder,
  ticket, tunnel, turtle, umbrella, uniform, valley, velvet, village, violin, volcano, voyage,
  walnut, weather, whistle, window, winter, wizard, yellow, yogurt, zebra, zipper,
]

# The objects in each room.
spatial:
  bathroom: [bathtub, cabinet, mirror, shower, sink, toilet]
  bedroom: [bed, chair, desk, dresser, nightstand, wardrobe]
  dining room: [bench, chair, clock, painting, sideboard, table]
  kitchen: [dishwasher, fridge, microwave, oven, sink, toaster]
  laundry room: [basket, dryer, hamper, shelf, sink, washer]
  living room: [armchair, bookcase, fireplace, piano, sofa, television]
  study: [bookcase, chair, computer, desk, lamp, printer]

# No word fits two roles, so every sentence has one sensible reading.
syntax:
  subject: [amir, bella, carlos, dana, elif, felix, greta, hugo, ines, jonas]
  verb: [buys, carries, draws, finds, hides, likes, needs, sells, wants, washes]
  object: [apples, baskets, candles, carpets, hats, kettles, lemons, pencils, shoes, spoons]
