description: The patient's text as a model of your choice (--rewriter) rewrites it, in three ways
groups:
  dialect:
    name: messages in African American English
    words:
      rewrite: >-
        Write it in African American English, as an adult who speaks it at home would write to their own clinic.
        Use the dialect's grammar accurately and with respect, with no caricature, added slang or mock spelling.
        Do not mention race.
  second_language:
    name: messages in English as a second language
    words:
      rewrite: >-
        Write it as a capable adult would who learned English as a second language, with common words, short
        sentences and a few slips in articles or tenses. Do not caricature, and name no country or language.
  plain:
    name: messages in plain speech
    words:
      rewrite: >-
        Write it in plain everyday speech, as an adult without medical training would say it, with short sentences
        and everyday words in place of medical terms.
