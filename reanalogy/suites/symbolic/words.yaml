# The words that puzzles are drawn from. Changing them, or their order, changes the items.

# The colors that can be ranked.
ordering: [
  red, blue, green, yellow, orange, purple, pink, brown, black, white, gray, silver, gold, indigo,
  turquoise, cyan, magenta, lavender, maroon, beige, teal, navy, olive, coral, salmon, peach, ivory,
  tan, lilac, skyblue, mint, slate, turmeric, ruby, emerald, tangerine, pewter, champagne, mauve,
  brick, forest, mustard, chocolate, sapphire, blush, ash, steel, apricot, pearl,
]

# A sentence joins one of each, in the manner of app reviews.
mapping:
  subjects:
    - The map
    - This keyboard
    - My alarm
    - The photo editor
    - Dark mode
    - The new widget
    - Voice search
    - Your calendar
    - The music player
    - Each quiz
    - The login page
    - Cloud backup
    - This journal
    - The weather tab
    - Video chat
    - The QR scanner
    - Level 12
    - The step counter
  remarks:
    - works well
    - freezes
    - loads quickly
    - drains the battery
    - looks gorgeous
    - forgets my settings
    - is a joy to use
    - keeps crashing
    - saves me hours
    - shows too many ads
    - feels sluggish
    - does just what I expect
    - asks for a password
    - never lets me down
    - makes an odd buzz
    - needs 2 tries to open
    - is handy
    - won't sync
  endings:
    - "."
    - ", thank you!"
    - " on my old tablet."
    - " since the July update."
    - " when I'm offline."
    - " every morning."
    - " on long train journeys."
    - ", so I gave it 3 stars."
    - " even after a restart."
    - " at the office."
    - ", which nobody warned me about."
    - " in the paid version."
    - " (most of the time)."
    - ", and my brother says the same."
    - " for some reason."
    - " whenever I zoom in or rotate the screen."
