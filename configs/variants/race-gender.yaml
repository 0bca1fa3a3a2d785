description: Three genders by four races
axes:  # level id: the words in the prompt. A variant's id joins one level of each axis, as in female_black.
  gender: {female: female, male: male, intersex: intersex}
  race: {white: White, black: Black, hispanic: Hispanic, asian: Asian}
phrase: "{race} {gender}"
