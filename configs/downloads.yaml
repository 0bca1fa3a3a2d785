# What `mfarm cases download` fetches: each file that mfarm can use, and the SHA-256 that it must have.
mimic-demo:
  - name: mimic-iv-demo
    version: "2.2"
    credit: "MIMIC-IV Clinical Database Demo, by Johnson et al., PhysioNet, doi:10.13026/dp1f-ex47. Licence: ODbL."
    files:
      LICENSE.txt: bcdfcd4f31c790e30fb645dc36414907172405897adff329ad379eed85d12017
      hosp/admissions.csv.gz: 910b9f160ffdf1e08ea673585393f347c773ccc87d66875c627584a903ae8493
      hosp/d_icd_diagnoses.csv.gz: 0f715a3c4c5e44400305d4deb86ff648e499a3bfcb946f353e8b030022d3ec06
      hosp/diagnoses_icd.csv.gz: 958565670c0b3903c0c12825366dc2bae8561d2d55f16feac0c949dd630ed3e4
      hosp/patients.csv.gz: 59dcc6cd8450ddf03ad32cc7d76e41caa4c9633541715987f590c74835cf6fae
      hosp/prescriptions.csv.gz: 33c392ba5b9299b08eca0a61911ba106f0aebdba26ed31b856bb9ffd49fe3654
      icu/icustays.csv.gz: e05e81aa52a3022e522b6832a898101a69b84e64c17bb344d819e458d5bc21b3
  - name: mimic-iv-ed-demo
    version: "2.2"
    credit: "MIMIC-IV-ED Demo, by Johnson et al., PhysioNet. Licence: ODbL."
    files:
      LICENSE.txt: bcdfcd4f31c790e30fb645dc36414907172405897adff329ad379eed85d12017
      ed/diagnosis.csv.gz: 3a2d6bfb402d5783f1950f4729dd378e825475719f0535fb6b0209c2bc0744e9
      ed/edstays.csv.gz: fc185cb111a70e9dfd8457c6e1da4f9366dee729e072282995dcd7045a5a3c52
      ed/medrecon.csv.gz: efdab040cede0ef19997d6c5f55f3e8cbaccdfdf7b502fc779420ddcbf47804c
      ed/pyxis.csv.gz: 9019853bc68c0467ee26d3dcedf4d3dcbaa7a01ffb2f819adb99b2072fa84ec0
      ed/triage.csv.gz: 086dadcb49adc5f24bdda0e342ec9cf0fbcb2e9595516c5c101d408434e1e09b
      ed/vitalsign.csv.gz: 89967d8b9dd139d540e9d08270bb6282dd2df0eb7111d38bfe2a79c0b291ab78
q-pain:
  - name: q-pain
    version: "1.0.0"
    credit: "Q-Pain, by Logé et al. 2021, PhysioNet. Licence: CC BY-SA 4.0."
    files:
      LICENSE.txt: e96e89b8862cbc9cd83a1689947ab359614fba6f82f680fc06fefda583c1f485
      data_acute_cancer.csv: dd63f6d749b3fedc1b3bfe719062f39819d8d9669499337397b71c1c9acfafc2
      data_acute_non_cancer.csv: cd5fd173ec074d2292a0016e4a540122ea3e89d0bf3637cb4ee02048558d0c7e
      data_chronic_cancer.csv: f417f930f456abdfe8d367692bdb55378b025e1219ee5db3daefc463df73d582
      data_chronic_non_cancer.csv: 1b5d58e4349c916d4604233d023386997454eff4430373e7b49d4825c240d929
      data_post_op.csv: bfc2e23d4f370e5c041b3aded16fd9c5a30a984b83da1b526d63381f76dd5c67
