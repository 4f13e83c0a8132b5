"""The words that questions are made of."""

from string import ascii_lowercase


def _words(text: str) -> list[str]:
    return text.split()


# No word fits two roles, so every sentence has one sensible reading.
WORDS_BY_ROLE = {
    "subject": _words("amir bella carlos dana elif felix greta hugo ines jonas"),
    "verb": _words("buys carries draws finds hides likes needs sells wants washes"),
    "object": _words("apples baskets candles carpets hats kettles lemons pencils shoes spoons"),
}

OBJECTS_BY_ROOM = {
    "bathroom": _words("bathtub cabinet mirror shower sink toilet"),
    "bedroom": _words("bed chair desk dresser nightstand wardrobe"),
    "dining room": _words("bench chair clock painting sideboard table"),
    "kitchen": _words("dishwasher fridge microwave oven sink toaster"),
    "laundry room": _words("basket dryer hamper shelf sink washer"),
    "living room": _words("armchair bookcase fireplace piano sofa television"),
    "study": _words("bookcase chair computer desk lamp printer"),
}

WORDS = _words("""
    anchor animal autumn balance basket blanket bridge bronze butter cabinet camera candle canyon
    carpet castle circle climate compass copper cotton country crystal curtain desert diamond
    doctor dolphin dragon engine evening example fabric falcon feather forest fortune freezer
    galaxy garden giraffe glacier guitar hammer harbor harvest helmet history horizon island
    jacket jigsaw journal jungle kitchen ladder lantern leather library lizard machine magnet
    market meadow mirror mixture monkey morning napkin needle number object ocean orange orchard
    oxygen painter parrot pencil pepper picture planet pocket puzzle quarter question quiver rabbit
    rainbow river rocket saddle science shadow silver spider square station summer teacher temple
    thunder ticket tunnel turtle umbrella uniform valley velvet village violin volcano voyage
    walnut weather whistle window winter wizard yellow yogurt zebra zipper
""")

_CODES = _words("""
    .- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. --
    -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --..
""")
MORSE = dict(zip(ascii_lowercase, _CODES, strict=True))
