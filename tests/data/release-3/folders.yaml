run --model ward --limit 1 --task portal-reply:
- runs/ward-portal-reply
run --model ward --limit 1 --task intake:
- runs/ward-intake
run --task triage --model ward --limit 1 --variants gender:
- runs/ward-triage-gender-069f62
