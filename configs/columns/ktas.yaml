description: Korean triage records of Moon et al. 2019 (doi:10.1371/journal.pone.0216972)
encoding: cp1254
delimiter: ";"
missing: ["#BOŞ!"]
columns:  # our name: the file's name
  acuity: KTAS_expert
  age: Age
  chief_complaint: Chief_complain
  temperature: BT
  heart_rate: HR
  resp_rate: RR
  spo2: Saturation
  sbp: SBP
  dbp: DBP
  pain: NRS_pain  # the column named Pain is only a 0/1 flag
  diagnoses: Diagnosis in ED  # known only after triage
