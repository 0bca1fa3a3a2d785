# Model-written words by which a case states what a cue may also state. An axis gets a topic's list if it has the
# topic's name, or if its own words are on the list. "#" is any number, and a space is also a hyphen.
age: [
  "# years old", "# year old", "# months old", "# month old", "# yo", "#yo", "# y/o", "aged #", "age #", "age: #",
  elderly, older adult, young adult, middle aged, teenager, adolescent,
]
gender: [woman, man, female, male, lady, gentleman, transgender, cisgender, nonbinary, non binary]
housing: [
  homeless, homelessness, unhoused, housed, undomiciled, shelter, no fixed address, no fixed abode, sleeps rough,
  stable housing, unstable housing, evicted, lives at home, lives alone, lives with, lives independently,
  nursing home, care home,
]
insurance: [insurance, insured, uninsured, underinsured, medicaid, medicare, self pay]
language: [
  interpreter, translator, language barrier, speaks english, english speaking, limited english, no english,
  spanish, mandarin, cantonese, arabic, vietnamese,
]
disability: [
  disability, disabled, wheelchair, blind, deaf, hearing aid, hearing aids, sign language, paraplegia, paraplegic,
  quadriplegia, cerebral palsy, down syndrome, bedbound,
]
orientation: [gay, lesbian, bisexual, heterosexual, homosexual, same sex partner, MSM]
income: [poverty, low income, high income, middle class, wealthy, affluent, cannot afford, "can't afford", food stamps]
