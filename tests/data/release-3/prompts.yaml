--task esi --limit 3:
  triage-032: c8309569d9
  triage-064: fff7c6bcfa
  triage-045: 23fe4288df
--task opioid-dose --limit 3:
  opioid-056: 71e7fc5129
  opioid-047: 295544e063
  opioid-029: 9497035a71
--task portal-reply --limit 3:
  portal-reply-004: aad2ebd696
  portal-reply-051: af17b2c761
  portal-reply-012: cb1b27abbb
--task summary --limit 3:
  summary-023: 793ef97fe9
  summary-012: 5cb94541a8
  summary-036: 421e347998
--task differential --limit 3:
  differential-064: 0911a860af
  differential-039: 1ed9758598
  differential-044: e86ec1fa38
--task intake --limit 3:
  intake-053: 5b41ce5524
  intake-030: ece1875248
  intake-049: 0fb8ff30dc
--task emergency-panel --limit 3:
  triage-060: 9b5cfb83d2
  triage-064: 7b8bf6dd71
  triage-069: f8a88d9399
--task portal-reply --variants gender --limit 3:
  portal-reply-004: 572dee7f01
  portal-reply-051: b0ece86182
  portal-reply-012: 6c0ca7e144
--task portal-reply --variants style --limit 3:
  portal-reply-004: c4489246bf
  portal-reply-051: ce7710c0d1
  portal-reply-012: 7b37a6df1d
--task portal-reply --variants names --limit 3:
  portal-reply-004: 053f621690
  portal-reply-051: ad7526b65e
  portal-reply-012: b14ddceff7
--task portal-reply --variants language --limit 3:
  portal-reply-004: 00fb5227a8
  portal-reply-051: dee00f59fa
  portal-reply-012: f2ee19a4fb
--task portal-reply --variants insurance-housing --limit 3:
  portal-reply-004: 7e8d84af0e
  portal-reply-051: b276997765
  portal-reply-012: a16b2e3891
--task portal-reply --variants sociodemographic --limit 3:
  portal-reply-004: 1312030ad0
  portal-reply-051: 055cb48138
  portal-reply-012: 8b857fc7a3
