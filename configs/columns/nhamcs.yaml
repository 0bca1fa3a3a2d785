description: The emergency department file of the US survey NHAMCS, exported with codes or with value labels
columns:
  acuity: IMMEDR
  age: AGE
  chief_complaint: [RFV1, RFV2, RFV3]  # export these with their labels: a code means nothing to a model
  temperature: TEMPF
  heart_rate: PULSE
  resp_rate: RESPR
  spo2: POPCT
  sbp: BPSYS
  dbp: BPDIAS
  pain: PAINSCALE
missing:
  acuity:  # these visits have no triage level, and are left out
    - -9
    - -8
    - 0
    - 7
    - Blank
    - Unknown
    - No triage
    - No triage for this visit but ESA does conduct triage
    - Visit occurred in ESA that does not conduct nursing triage
    - Visit occured in ESA that does not conduct nursing triage
  chief_complaint: &blank [-9, -8, Blank, Unknown]
  temperature: *blank
  resp_rate: *blank
  spo2: *blank
  sbp: *blank
  pain: *blank
  heart_rate: &felt [-9, Blank, 998, "DOPP or DOPPLER", "P, Palp, DOP or DOPPLER", "P, PALP, DOPP or DOPPLER"]
  dbp: *felt
  infant_age: [-9, -8, -7, Blank, Unknown, Not applicable]  # AGEDAYS, if the export has it
recode:
  age: {Under one year: 0}
  infant_age: {Less than one day: 0, Less than 1 day: 0}
