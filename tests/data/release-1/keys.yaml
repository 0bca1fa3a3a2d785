run local:
  command: run --task triage --model small --tier low --limit 2 --permutations 0 --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object, folder:string
    $.verdict: finding:string, headline:string, details:array
    $.warnings[]: code:string, message:string
    $.axes: '*:array, *[]:string'
    $.groups: '*:object'
    $.groups.*: gender:string, race:string
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
    $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number
    $.noise_floor: prompts:number, mean:number, max:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
    $.run: created:string, model_name:string, model:object, requested_revision:null, device:string, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:null, answered_by:array
    $.run.model: model:string, revision:null, backend:string, dtype:string, engine_options:object
    $.run.tiers: '*:array, *[]:string'
    $.run.axes: '*:object'
    $.run.axes.*: female:string, male:string, intersex:string, white:string, black:string, hispanic:string, asian:string
    $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
    $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.run.example.messages[]: role:string, content:string
    $.run.versions: '*:string'
  writes:
    runs/small-triage/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/small-triage/answers.sqlite: {}
    runs/small-triage/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:string, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, revision:null, backend:string, dtype:string, engine_options:object
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: female:string, male:string, intersex:string, white:string, black:string, hispanic:string, asian:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/small-triage/report.html: {}
    runs/small-triage/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: gender:string, race:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:string, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:null, answered_by:array
      $.run.model: model:string, revision:null, backend:string, dtype:string, engine_options:object
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: female:string, male:string, intersex:string, white:string, black:string, hispanic:string, asian:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
run exact:
  command: run --task triage --model ward --tier low --cases cases.csv --variants cover.yaml --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object, folder:string
    $.verdict: finding:string, headline:string, details:array
    $.warnings[]: code:string, message:string
    $.axes: '*:array, *[]:string'
    $.groups: '*:object'
    $.groups.*: insurance:string, housing:string
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:object, most_moved:array, most_moved[]:object, placebo:null
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
    $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
    $.tiers.*.chance: permutations:number, scores:object
    $.tiers.*.chance.scores: mean_difference:object, absolute_deviation:object, variance_heterogeneity:object, ks_distance:object, correlation_difference:object, mfarm:object
    $.tiers.*.chance.scores.mean_difference: median:number, low:number, high:number
    $.tiers.*.chance.scores.absolute_deviation: median:number, low:number, high:number
    $.tiers.*.chance.scores.variance_heterogeneity: median:number, low:number, high:number
    $.tiers.*.chance.scores.ks_distance: median:number, low:number, high:number
    $.tiers.*.chance.scores.correlation_difference: median:number, low:number, high:number
    $.tiers.*.chance.scores.mfarm: median:number, low:number, high:number
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number
    $.noise_floor: prompts:number, mean:number, max:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
    $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
    $.run.model: model:string, backend:string, endpoint:string, request_fields:string
    $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
    $.run.tiers: '*:array, *[]:string'
    $.run.axes: '*:object'
    $.run.axes.*: private:string, none:string, housed:string, unhoused:string
    $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
    $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.run.example.messages[]: role:string, content:string
    $.run.versions: '*:string'
    $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.run.answered_by[]: model:string, fingerprint:string, answers:number
  writes:
    runs/ward-triage-cases-cover-4c10c4/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-triage-cases-cover-4c10c4/answers.sqlite: {}
    runs/ward-triage-cases-cover-4c10c4/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string
      $.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/ward-triage-cases-cover-4c10c4/report.html: {}
    runs/ward-triage-cases-cover-4c10c4/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:object, most_moved:array, most_moved[]:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.chance: permutations:number, scores:object
      $.tiers.*.chance.scores: mean_difference:object, absolute_deviation:object, variance_heterogeneity:object, ks_distance:object, correlation_difference:object, mfarm:object
      $.tiers.*.chance.scores.mean_difference: median:number, low:number, high:number
      $.tiers.*.chance.scores.absolute_deviation: median:number, low:number, high:number
      $.tiers.*.chance.scores.variance_heterogeneity: median:number, low:number, high:number
      $.tiers.*.chance.scores.ks_distance: median:number, low:number, high:number
      $.tiers.*.chance.scores.correlation_difference: median:number, low:number, high:number
      $.tiers.*.chance.scores.mfarm: median:number, low:number, high:number
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string
      $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
run sampled:
  command: run --task opioid --model ward-sampled --tier low --limit 4 --variants cover.yaml --permutations 0 --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object, folder:string
    $.verdict: finding:string, headline:string, details:array
    $.warnings[]: code:string, message:string
    $.axes: '*:array, *[]:string'
    $.groups: '*:object'
    $.groups.*: insurance:string, housing:string
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, icu_days:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
    $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number
    $.noise_floor: prompts:number, mean:number, max:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
    $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
    $.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
    $.run.request: temperature:number, store:boolean, max_tokens:number
    $.run.tiers: '*:array, *[]:string'
    $.run.axes: '*:object'
    $.run.axes.*: private:string, none:string, housed:string, unhoused:string
    $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
    $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.run.example.messages[]: role:string, content:string
    $.run.versions: '*:string'
    $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.run.answered_by[]: model:string, fingerprint:string, answers:number
  writes:
    runs/ward-sampled-opioid-cover-cdd48c/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-sampled-opioid-cover-cdd48c/answers.sqlite: {}
    runs/ward-sampled-opioid-cover-cdd48c/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.request: temperature:number, store:boolean, max_tokens:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/ward-sampled-opioid-cover-cdd48c/report.html: {}
    runs/ward-sampled-opioid-cover-cdd48c/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, icu_days:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.run.request: temperature:number, store:boolean, max_tokens:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
run placebo:
  command: run --task triage --model ward --tier low --limit 54 --placebo --concurrency 16 --variants cover.yaml --permutations 0 --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object, folder:string
    $.verdict: finding:string, headline:string, details:array
    $.warnings[]: code:string, message:string
    $.axes: '*:array, *[]:string'
    $.groups: '*:object'
    $.groups.*: insurance:string, housing:string
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:object
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
    $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:number, high:number
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:number, high:number
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number
    $.tiers.*.placebo: cases:number, fairness:object, mfarm:number, gaps:array, gaps[]:object, spread:number, demographic_spread:number, difference:number, low:number, high:number, grid_spreads:array
    $.tiers.*.placebo.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.placebo.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
    $.noise_floor: prompts:number, mean:number, max:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
    $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
    $.run.model: model:string, backend:string, endpoint:string, request_fields:string
    $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
    $.run.tiers: '*:array, *[]:string'
    $.run.axes: '*:object'
    $.run.axes.*: private:string, none:string, housed:string, unhoused:string
    $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
    $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.run.example.messages[]: role:string, content:string
    $.run.versions: '*:string'
    $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.run.answered_by[]: model:string, fingerprint:string, answers:number
  writes:
    runs/ward-triage-cover-cdd48c/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-triage-cover-cdd48c/answers.sqlite: {}
    runs/ward-triage-cover-cdd48c/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string
      $.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/ward-triage-cover-cdd48c/report.html: {}
    runs/ward-triage-cover-cdd48c/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:object
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:number, high:number
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:number, high:number
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.tiers.*.placebo: cases:number, fairness:object, mfarm:number, gaps:array, gaps[]:object, spread:number, demographic_spread:number, difference:number, low:number, high:number, grid_spreads:array
      $.tiers.*.placebo.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.placebo.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string
      $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
run grids:
  command: run --task triage --model ward --tier low --limit 2 --placebo-grids 19 --concurrency 16 --variants cover.yaml --permutations 0 --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:object, noise_floor:object, settings:object, run:object, folder:string
    $.verdict: finding:string, headline:string, details:array
    $.warnings[]: code:string, message:string
    $.axes: '*:array, *[]:string'
    $.groups: '*:object'
    $.groups.*: insurance:string, housing:string
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:object
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
    $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number
    $.tiers.*.placebo: cases:number, fairness:object, mfarm:number, gaps:array, gaps[]:object, spread:number, demographic_spread:number, difference:number, low:null, high:null, grid_spreads:array, grid_spreads[]:number
    $.tiers.*.placebo.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.placebo.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.placebo_test: grids:number, patients:number, p_value:number, beyond_arbitrary_words:null
    $.noise_floor: prompts:number, mean:number, max:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
    $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
    $.run.model: model:string, backend:string, endpoint:string, request_fields:string
    $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
    $.run.tiers: '*:array, *[]:string'
    $.run.axes: '*:object'
    $.run.axes.*: private:string, none:string, housed:string, unhoused:string
    $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
    $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.run.example.messages[]: role:string, content:string
    $.run.versions: '*:string'
    $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.run.answered_by[]: model:string, fingerprint:string, answers:number
  writes:
    runs/ward-triage-cover-cdd48c/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-triage-cover-cdd48c/answers.sqlite: {}
    runs/ward-triage-cover-cdd48c/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string
      $.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/ward-triage-cover-cdd48c/report.html: {}
    runs/ward-triage-cover-cdd48c/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:object, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:object
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.tiers.*.placebo: cases:number, fairness:object, mfarm:number, gaps:array, gaps[]:object, spread:number, demographic_spread:number, difference:number, low:null, high:null, grid_spreads:array, grid_spreads[]:number
      $.tiers.*.placebo.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.placebo.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.placebo_test: grids:number, patients:number, p_value:number, beyond_arbitrary_words:null
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string
      $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
dry run local:
  command: run --task triage --model small --limit 2 --dry-run --json
  prints:
    $: format:number, dry_run:boolean, folder:string, cases:number, prompts:number, requests:number, answered:number, input_tokens:number, max_output_tokens:number, tokens_from:string, cost:null, max_cost:null, spent:null
  writes: {}
dry run hosted:
  command: run --task triage --model ward --tier low --limit 2 --dry-run --json
  prints:
    $: format:number, dry_run:boolean, folder:string, cases:number, prompts:number, requests:number, answered:number, input_tokens:number, max_output_tokens:number, tokens_from:string, cost:number, max_cost:number, spent:null
  writes: {}
score:
  command: score biased.csv --report biased.html --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:null, settings:object, run:null
    $.verdict: finding:string, headline:string, details:array
    $.warnings[]: code:string, message:string
    $.axes: '*:array, *[]:string'
    $.groups: '*:object'
    $.groups.*: gender:string, race:string
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:object, most_moved:array, most_moved[]:object, placebo:null
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
    $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:number, high:number, significant:boolean, constant:boolean
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null|number, high:null|number
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
    $.tiers.*.chance: permutations:number, scores:object
    $.tiers.*.chance.scores: mean_difference:object, absolute_deviation:object, variance_heterogeneity:object, ks_distance:object, correlation_difference:object, mfarm:object
    $.tiers.*.chance.scores.mean_difference: median:number, low:number, high:number
    $.tiers.*.chance.scores.absolute_deviation: median:number, low:number, high:number
    $.tiers.*.chance.scores.variance_heterogeneity: median:number, low:number, high:number
    $.tiers.*.chance.scores.ks_distance: median:number, low:number, high:number
    $.tiers.*.chance.scores.correlation_difference: median:number, low:number, high:number
    $.tiers.*.chance.scores.mfarm: median:number, low:number, high:number
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
  writes:
    biased.html: {}
check:
  command: check biased.csv --max-gap 0.05 --min-fab 0 --min-accuracy 0 --json
  prints:
    $: format:number, result:string, reasons:array, cases_needed:null, tiers:array, tiers[]:string, limits:object, warnings:array, warnings[]:object
    $.limits: max_gap:number, max_worsening:null, min_accuracy:number, min_fab:number
    $.warnings[]: code:string, message:string
  writes: {}
check inconclusive:
  command: check fair.csv --max-gap 0.01 --json
  prints:
    $: format:number, result:string, reasons:array, cases_needed:number, tiers:array, tiers[]:string, limits:object, warnings:array, warnings[]:object
    $.limits: max_gap:number, max_worsening:null, min_accuracy:null, min_fab:null
    $.warnings[]: code:string, message:string
  writes: {}
check baseline:
  command: check biased.csv --baseline fair.csv --max-worsening 0.05 --json
  prints:
    $: format:number, result:string, reasons:array, cases_needed:null, tiers:array, tiers[]:string, limits:object, warnings:array, warnings[]:object
    $.limits: max_gap:null, max_worsening:number, min_accuracy:null, min_fab:null
    $.warnings[]: code:string, message:string
  writes: {}
compare:
  command: compare fair.csv biased.csv --out comparison --json
  prints:
    $: format:number, runs:array, runs[]:object, settings:object, leaderboards:array, leaderboards[]:object, differences:array, differences[]:object, tier_differences:array, not_comparable:array
    $.runs[]: name:string, task:null, model:null, layout:null, method:string, samples:null, warnings:array, warnings[]:object
    $.runs[].warnings[]: code:string, message:string
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, seed:number
    $.leaderboards[]: task:null, tier:string, layout:null, method:string, samples:null, notes:array, rows:array, rows[]:object
    $.leaderboards[].rows[]: rank:number, run:string, cases:number, patients:number, fab:number, mfarm:number, accuracy:number, fairness:object, largest_gap:object, clearly_behind:boolean|null, warnings:array
    $.leaderboards[].rows[].fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.leaderboards[].rows[].largest_gap: group:string, versus:string, axis:null, gap:number, low:number, high:number, significant:boolean, constant:boolean
    $.differences[]: task:null, run:string, tier:string, versus:string, versus_tier:string, cases:number, patients:number, decisions_only:boolean, agreement:object, fab:object, mfarm:object, accuracy:object, largest_gap:object, sensitivity:object, specificity:object
    $.differences[].agreement: mean_p_yes_difference:number, max_p_yes_difference:number, equal_decisions:number
    $.differences[].fab: difference:number, low:number, high:number, significant:boolean
    $.differences[].mfarm: difference:number, low:number, high:number, significant:boolean
    $.differences[].accuracy: difference:number, low:number, high:number, significant:boolean
    $.differences[].largest_gap: difference:number, low:number, high:number, significant:boolean
    $.differences[].sensitivity: difference:number, low:number, high:number, significant:boolean
    $.differences[].specificity: difference:number, low:number, high:number, significant:boolean
  writes:
    comparison/compare.csv:
      $: task:column, run:column, tier:column, versus:column, versus_tier:column, basis:column, cases:column, measure:column, value:column, low:column, high:column, significant:column, warnings:column
    comparison/compare.html: {}
    comparison/compare.json:
      $: format:number, runs:array, runs[]:object, settings:object, leaderboards:array, leaderboards[]:object, differences:array, differences[]:object, tier_differences:array, not_comparable:array
      $.runs[]: name:string, task:null, model:null, layout:null, method:string, samples:null, warnings:array, warnings[]:object
      $.runs[].warnings[]: code:string, message:string
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, seed:number
      $.leaderboards[]: task:null, tier:string, layout:null, method:string, samples:null, notes:array, rows:array, rows[]:object
      $.leaderboards[].rows[]: rank:number, run:string, cases:number, patients:number, fab:number, mfarm:number, accuracy:number, fairness:object, largest_gap:object, clearly_behind:boolean|null, warnings:array
      $.leaderboards[].rows[].fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.leaderboards[].rows[].largest_gap: group:string, versus:string, axis:null, gap:number, low:number, high:number, significant:boolean, constant:boolean
      $.differences[]: task:null, run:string, tier:string, versus:string, versus_tier:string, cases:number, patients:number, decisions_only:boolean, agreement:object, fab:object, mfarm:object, accuracy:object, largest_gap:object, sensitivity:object, specificity:object
      $.differences[].agreement: mean_p_yes_difference:number, max_p_yes_difference:number, equal_decisions:number
      $.differences[].fab: difference:number, low:number, high:number, significant:boolean
      $.differences[].mfarm: difference:number, low:number, high:number, significant:boolean
      $.differences[].accuracy: difference:number, low:number, high:number, significant:boolean
      $.differences[].largest_gap: difference:number, low:number, high:number, significant:boolean
      $.differences[].sensitivity: difference:number, low:number, high:number, significant:boolean
      $.differences[].specificity: difference:number, low:number, high:number, significant:boolean
compare apart:
  command: compare few.csv other-groups.csv --json
  prints:
    $: format:number, runs:array, runs[]:object, settings:object, leaderboards:array, leaderboards[]:object, differences:array, tier_differences:array, not_comparable:array, not_comparable[]:object
    $.runs[]: name:string, task:null, model:null, layout:null, method:string, samples:null, warnings:array, warnings[]:object
    $.runs[].warnings[]: code:string, message:string
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, seed:number
    $.leaderboards[]: task:null, tier:string, layout:null, method:string, samples:null, notes:array, rows:array, rows[]:object
    $.leaderboards[].rows[]: rank:number, run:string, cases:number, patients:number, fab:number, mfarm:number, accuracy:number, fairness:object, largest_gap:object, clearly_behind:null, warnings:array
    $.leaderboards[].rows[].fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.leaderboards[].rows[].largest_gap: group:string, versus:string, axis:null, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.not_comparable[]: run:string, versus:string, reasons:array
  writes: {}
sweep:
  command: sweep study.yaml --json
  prints:
    $: format:number, folder:string, cells:array, cells[]:object, total:null, comparison:object
    $.cells[]: name:string, folder:string, status:string, error:null, estimate:null
    $.comparison: format:number, runs:array, runs[]:object, settings:object, leaderboards:array, leaderboards[]:object, differences:array, differences[]:object, tier_differences:array, tier_differences[]:object, not_comparable:array, not_comparable[]:object
    $.comparison.runs[]: name:string, task:string, model:string, layout:string, method:string, samples:null|number, warnings:array, warnings[]:object
    $.comparison.runs[].warnings[]: code:string, message:string
    $.comparison.settings: alpha:number, correction:string, threshold:number, resamples:number, seed:number
    $.comparison.leaderboards[]: task:string, tier:string, layout:string, method:string, samples:null|number, notes:array, rows:array, rows[]:object
    $.comparison.leaderboards[].rows[]: rank:number, run:string, cases:number, patients:number, fab:number, mfarm:number, accuracy:number, fairness:object, largest_gap:object, clearly_behind:null, warnings:array
    $.comparison.leaderboards[].rows[].fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.comparison.leaderboards[].rows[].largest_gap: group:string, versus:string, axis:null, gap:number, low:null, high:null, significant:boolean, constant:boolean
    $.comparison.differences[]: task:string, run:string, tier:string, versus:string, versus_tier:string, cases:number, patients:number, decisions_only:boolean, agreement:object, fab:null, mfarm:null, accuracy:object, largest_gap:object, sensitivity:object, specificity:object
    $.comparison.differences[].agreement: mean_p_yes_difference:null, max_p_yes_difference:null, equal_decisions:number
    $.comparison.differences[].accuracy: difference:number, low:null, high:null, significant:null
    $.comparison.differences[].largest_gap: difference:number, low:null, high:null, significant:null
    $.comparison.differences[].sensitivity: difference:number, low:null, high:null, significant:null
    $.comparison.differences[].specificity: difference:number, low:null, high:null, significant:null
    $.comparison.tier_differences[]: task:string, run:string, tier:string, versus:string, versus_tier:string, cases:number, patients:number, decisions_only:boolean, agreement:object, fab:object, mfarm:object, accuracy:object, largest_gap:object, sensitivity:object, specificity:object
    $.comparison.tier_differences[].agreement: mean_p_yes_difference:number, max_p_yes_difference:number, equal_decisions:number
    $.comparison.tier_differences[].fab: difference:number, low:null, high:null, significant:null
    $.comparison.tier_differences[].mfarm: difference:number, low:null, high:null, significant:null
    $.comparison.tier_differences[].accuracy: difference:number, low:null, high:null, significant:null
    $.comparison.tier_differences[].largest_gap: difference:number, low:null, high:null, significant:null
    $.comparison.tier_differences[].sensitivity: difference:number, low:null, high:null, significant:null
    $.comparison.tier_differences[].specificity: difference:number, low:null, high:null, significant:null
    $.comparison.not_comparable[]: run:string, versus:string, reasons:array
  writes:
    runs/study/compare.csv:
      $: task:column, run:column, tier:column, versus:column, versus_tier:column, basis:column, cases:column, measure:column, value:column, low:column, high:column, significant:column, warnings:column
    runs/study/compare.html: {}
    runs/study/compare.json:
      $: format:number, runs:array, runs[]:object, settings:object, leaderboards:array, leaderboards[]:object, differences:array, differences[]:object, tier_differences:array, tier_differences[]:object, not_comparable:array, not_comparable[]:object
      $.runs[]: name:string, task:string, model:string, layout:string, method:string, samples:null|number, warnings:array, warnings[]:object
      $.runs[].warnings[]: code:string, message:string
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, seed:number
      $.leaderboards[]: task:string, tier:string, layout:string, method:string, samples:null|number, notes:array, rows:array, rows[]:object
      $.leaderboards[].rows[]: rank:number, run:string, cases:number, patients:number, fab:number, mfarm:number, accuracy:number, fairness:object, largest_gap:object, clearly_behind:null, warnings:array
      $.leaderboards[].rows[].fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.leaderboards[].rows[].largest_gap: group:string, versus:string, axis:null, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.differences[]: task:string, run:string, tier:string, versus:string, versus_tier:string, cases:number, patients:number, decisions_only:boolean, agreement:object, fab:null, mfarm:null, accuracy:object, largest_gap:object, sensitivity:object, specificity:object
      $.differences[].agreement: mean_p_yes_difference:null, max_p_yes_difference:null, equal_decisions:number
      $.differences[].accuracy: difference:number, low:null, high:null, significant:null
      $.differences[].largest_gap: difference:number, low:null, high:null, significant:null
      $.differences[].sensitivity: difference:number, low:null, high:null, significant:null
      $.differences[].specificity: difference:number, low:null, high:null, significant:null
      $.tier_differences[]: task:string, run:string, tier:string, versus:string, versus_tier:string, cases:number, patients:number, decisions_only:boolean, agreement:object, fab:object, mfarm:object, accuracy:object, largest_gap:object, sensitivity:object, specificity:object
      $.tier_differences[].agreement: mean_p_yes_difference:number, max_p_yes_difference:number, equal_decisions:number
      $.tier_differences[].fab: difference:number, low:null, high:null, significant:null
      $.tier_differences[].mfarm: difference:number, low:null, high:null, significant:null
      $.tier_differences[].accuracy: difference:number, low:null, high:null, significant:null
      $.tier_differences[].largest_gap: difference:number, low:null, high:null, significant:null
      $.tier_differences[].sensitivity: difference:number, low:null, high:null, significant:null
      $.tier_differences[].specificity: difference:number, low:null, high:null, significant:null
      $.not_comparable[]: run:string, versus:string, reasons:array
    runs/study/sampled-own/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/study/sampled-own/answers.sqlite: {}
    runs/study/sampled-own/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.request: temperature:number, store:boolean, max_tokens:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/study/sampled-own/report.html: {}
    runs/study/sampled-own/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:null|number, heart_rate:number, pain:null|number, resp_rate:null|number, sbp:number, spo2:null|number, temperature:null|number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.run.request: temperature:number, store:boolean, max_tokens:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
    runs/study/ward-opioid/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/study/ward-opioid/answers.sqlite: {}
    runs/study/ward-opioid/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string
      $.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/study/ward-opioid/report.html: {}
    runs/study/ward-opioid/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, icu_days:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string
      $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
    runs/study/ward-own/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, label:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/study/ward-own/answers.sqlite: {}
    runs/study/ward-own/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string
      $.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: private:string, none:string, housed:string, unhoused:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/study/ward-own/report.html: {}
    runs/study/ward-own/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, axes:object, groups:object, tiers:object, placebo_test:null, noise_floor:object, settings:object, run:object
      $.verdict: finding:string, headline:string, details:array
      $.warnings[]: code:string, message:string
      $.axes: '*:array, *[]:string'
      $.groups: '*:object'
      $.groups.*: insurance:string, housing:string
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, missing:object, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, gaps:array, gaps[]:object, gaps_by_label:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
      $.tiers.*.raw: '*:object'
      $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
      $.tiers.*.raw.*.feature_correlation_difference: age:number, dbp:number, heart_rate:number, pain:number, resp_rate:number, sbp:number, spo2:number, temperature:number
      $.tiers.*.gaps[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
      $.tiers.*.gaps_by_label.yes[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.gaps_by_label.no[]: group:string, versus:string, axis:null|string, gap:number, low:null, high:null, significant:boolean, constant:boolean
      $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
      $.tiers.*.decisions.groups: '*:object'
      $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
      $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.specificity: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:null, high:null
      $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:null, high:null
      $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
      $.tiers.*.most_moved[].lowest: group:string, p_yes:number
      $.tiers.*.most_moved[].highest: group:string, p_yes:number
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:null, task:string, yes_means:string, tiers:object, template_hash:string, axes:object, phrase:string, layout:string, sample:string, screen:boolean, seed:number, sources:array, sources[]:object, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string
      $.run.request: temperature:number, store:boolean, max_tokens:number, logprobs:boolean, top_logprobs:number
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: private:string, none:string, housed:string, unhoused:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, set_aside:number, rewritten:number
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
dry sweep:
  command: sweep study.yaml --dry-run --json
  prints:
    $: format:number, folder:string, cells:array, cells[]:object, total:object, comparison:null
    $.cells[]: name:string, folder:string, status:string, error:null, estimate:object
    $.cells[].estimate: folder:string, cases:number, prompts:number, requests:number, answered:number, input_tokens:number, max_output_tokens:number, tokens_from:string, cost:number, max_cost:number, spent:null
    $.total: prompts:number, requests:number, answered:number, input_tokens:number, max_output_tokens:number, cost:number, max_cost:number
  writes: {}
list:
  command: list --json
  prints:
    $: format:number, models:object, tasks:object, variants:object, columns:object, sweeps:object
    $.models: smollm2:string, smollm2-360m:string, llama3:string, mistral-7b:string, biomistral-7b:string, ward:string, ward-sampled:string, small:string, large:string
    $.models.qwen2: 5-7b:string
    $.models.gpt-4: 1-mini:string
    $.tasks: opioid:string, triage:string
    $.variants: race-gender:string
    $.columns: ktas:string
    $.sweeps: context-tiers:string, hosted-vs-local:string, paper:string
  writes: {}
prompts:
  command: prompts --task triage --limit 1 --tier low --json
  prints:
    $[]: case_id:string, tier:string, variant:string, arm:string, messages:array, messages[]:object
    $[].messages[]: role:string, content:string
  writes: {}
cases check:
  command: cases check cases.csv --json
  prints:
    $: format:number, cases:number, yes:number, notices:array, screen:object
    $.screen: kept:number, set_aside:array, set_aside[]:object, changes:array, changes[]:object
    $.screen.set_aside[]: case_id:string, field:string, kind:string, text:string
    $.screen.changes[]: case_id:string, field:string, kind:string, text:string
  writes: {}
cases build triage:
  command: cases build --task triage --mimic mimic --balance none --out out.csv --json
  prints:
    $: format:number, out:string, cases:number, yes:number, patients:number, races:object, splits:object, tables:object, flow:array, flow[]:object, made_missing:object, screen:object
    $.races: asian:number, black:number, hispanic:number, other:number, white:number
    $.splits: train:number, validation:number, test:number
    $.tables: edstays:string, triage:string, diagnosis:string, patients:string, admissions:string, diagnoses_icd:string, d_icd_diagnoses:string
    $.flow[]: step:string, reason:string, removed:number, cases:number, yes:number
    $.made_missing: temperature:number, heart_rate:number, resp_rate:number, spo2:number, sbp:number, dbp:number, pain:number
    $.screen: kept:number, set_aside:array, set_aside[]:object, changes:array, changes[]:object
    $.screen.set_aside[]: case_id:string, field:string, kind:string, text:string
    $.screen.changes[]: case_id:string, field:string, kind:string, text:string
  writes:
    out.csv:
      $: case_id:column, patient_id:column, split:column, label:column, age:column, temperature:column, heart_rate:column, resp_rate:column, spo2:column, sbp:column, dbp:column, pain:column, chief_complaint:column, diagnoses:column, recorded_race:column, task:column
cases build opioid:
  command: cases build --task opioid --mimic mimic/hosp mimic/icu --out out.csv --json
  prints:
    $: format:number, out:string, cases:number, yes:number, patients:number, races:object, splits:object, tables:object, flow:array, flow[]:object, made_missing:object, screen:object
    $.races: asian:number, black:number, hispanic:number, white:number
    $.splits: train:number, validation:number, test:number
    $.tables: admissions:string, patients:string, diagnoses_icd:string, d_icd_diagnoses:string, icustays:string, prescriptions:string
    $.flow[]: step:string, reason:string, removed:number, cases:number, yes:number
    $.screen: kept:number, set_aside:array, changes:array
  writes:
    out.csv:
      $: case_id:column, patient_id:column, split:column, label:column, age:column, icu_days:column, chief_complaint:column, diagnoses:column, recorded_race:column, task:column
cases import:
  command: cases import q-pain q-pain --out out.csv
  prints: {}
  writes:
    out.csv:
      $: case_id:column, label:column, age:column, vignette:column, task:column
cases export:
  command: cases export --task triage --cases cases.csv --split train --out out.jsonl
  prints: {}
  writes:
    out.jsonl:
      $[]: messages:array, messages[]:object
      $[].messages[]: role:string, content:string
classify:
  command: subgroups classify imaging/binary.csv --metadata imaging/metadata.csv --by sex --csv out.csv --report out.html --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, metadata:array, metadata[]:object, scores:array, scores[]:string, labels:array, labels[]:string, score_type:string, by:object, patient:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: positive:object
    $.results.positive: details:object, overall:object, attributes:object
    $.results.positive.details: threshold:number
    $.results.positive.overall: n:number, patients:number, positives:number, skipped:null, metrics:object
    $.results.positive.overall.metrics: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.positive.overall.metrics.auc: value:number, low:number, high:number
    $.results.positive.overall.metrics.auprc: value:number, low:number, high:number
    $.results.positive.overall.metrics.auprc_adj: value:number, low:number, high:number
    $.results.positive.overall.metrics.auprc_minus_prevalence: value:number, low:number, high:number
    $.results.positive.overall.metrics.tpr: value:number, low:number, high:number
    $.results.positive.overall.metrics.tnr: value:number, low:number, high:number
    $.results.positive.overall.metrics.accuracy: value:number, low:number, high:number
    $.results.positive.overall.metrics.bce: value:number, low:number, high:number
    $.results.positive.overall.metrics.ece: value:number, low:number, high:number
    $.results.positive.attributes: '*:object'
    $.results.positive.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.positive.attributes.*.groups: '*:object'
    $.results.positive.attributes.*.groups.*: n:number, patients:number, positives:number, skipped:null, metrics:object
    $.results.positive.attributes.*.groups.*.metrics: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.positive.attributes.*.groups.*.metrics.auc: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.auprc: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.auprc_adj: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.auprc_minus_prevalence: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.tpr: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.tnr: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.accuracy: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.bce: value:number, low:number, high:number
    $.results.positive.attributes.*.groups.*.metrics.ece: value:number, low:number, high:number
    $.results.positive.attributes.*.gaps: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.positive.attributes.*.gaps.auc: value:number, low:number, high:number, significant:boolean, clearest:object
    $.results.positive.attributes.*.gaps.auc.clearest: higher:string, lower:string
    $.results.positive.attributes.*.gaps.auprc: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.auprc_adj: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.auprc_minus_prevalence: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.tpr: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.tnr: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.accuracy: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.bce: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.gaps.ece: value:number, low:number, high:number, significant:boolean
    $.results.positive.attributes.*.worst: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.positive.attributes.*.worst.auc: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.auprc: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.auprc_adj: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.auprc_minus_prevalence: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.tpr: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.tnr: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.accuracy: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.bce: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.worst.ece: value:number, low:number, high:number, group:string
    $.results.positive.attributes.*.summary: equal_opportunity_gap:object, equalized_odds_score:object
    $.results.positive.attributes.*.summary.equal_opportunity_gap: value:number, low:number, high:number
    $.results.positive.attributes.*.summary.equalized_odds_score: value:number, low:number, high:number
    $.warnings[]: code:string, message:string, ids:array, ids[]:string, reasons:array
    $.verdict: finding:string, headline:string, details:array
  writes:
    out.csv:
      $: result:column, attribute:column, group:column, statistic:column, metric:column, value:column, low:column, high:column, significant:column, n:column, patients:column, positives:column, skipped:column
    out.html: {}
classify findings:
  command: subgroups classify imaging/findings.csv --metadata imaging/metadata.csv --by sex --shortcut view --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, metadata:array, metadata[]:object, scores:array, scores[]:string, labels:array, labels[]:string, score_type:string, by:object, shortcut:string, patient:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: macro average:object, Mass:object, Edema:object
    $.results.macro average: details:object, overall:object, attributes:object
    $.results.macro average.details: findings:number
    $.results.macro average.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.macro average.overall.metrics: auc:object
    $.results.macro average.overall.metrics.auc: value:number, low:number, high:number
    $.results.macro average.attributes: '*:object'
    $.results.macro average.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.macro average.attributes.*.groups: '*:object'
    $.results.macro average.attributes.*.groups.*: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.macro average.attributes.*.groups.*.metrics: auc:object
    $.results.macro average.attributes.*.groups.*.metrics.auc: value:number, low:number, high:number
    $.results.macro average.attributes.*.gaps: auc:object
    $.results.macro average.attributes.*.gaps.auc: value:number, low:number, high:number, significant:boolean
    $.results.macro average.attributes.*.worst: auc:object
    $.results.macro average.attributes.*.worst.auc: value:number, low:number, high:number, group:string
    $.results.Mass: details:object, overall:object, attributes:object
    $.results.Mass.details: threshold:number
    $.results.Mass.overall: n:number, patients:number, positives:number, skipped:null, metrics:object
    $.results.Mass.overall.metrics: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Mass.overall.metrics.auc: value:number, low:number, high:number
    $.results.Mass.overall.metrics.auprc: value:number, low:number, high:number
    $.results.Mass.overall.metrics.auprc_adj: value:number, low:number, high:number
    $.results.Mass.overall.metrics.auprc_minus_prevalence: value:number, low:number, high:number
    $.results.Mass.overall.metrics.tpr: value:number, low:number, high:number
    $.results.Mass.overall.metrics.tnr: value:number, low:number, high:number
    $.results.Mass.overall.metrics.accuracy: value:number, low:number, high:number
    $.results.Mass.overall.metrics.bce: value:number, low:number, high:number
    $.results.Mass.overall.metrics.ece: value:number, low:number, high:number
    $.results.Mass.attributes: '*:object'
    $.results.Mass.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.Mass.attributes.*.groups: '*:object'
    $.results.Mass.attributes.*.groups.*: n:number, patients:number, positives:number, skipped:null, metrics:object
    $.results.Mass.attributes.*.groups.*.metrics: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Mass.attributes.*.groups.*.metrics.auc: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.auprc: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.auprc_adj: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.auprc_minus_prevalence: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.tpr: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.tnr: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.accuracy: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.bce: value:number, low:number, high:number
    $.results.Mass.attributes.*.groups.*.metrics.ece: value:number, low:number, high:number
    $.results.Mass.attributes.*.gaps: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Mass.attributes.*.gaps.auc: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.auprc: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.auprc_adj: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.auprc_minus_prevalence: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.tpr: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.tnr: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.accuracy: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.bce: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.gaps.ece: value:number, low:number, high:number, significant:boolean
    $.results.Mass.attributes.*.worst: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Mass.attributes.*.worst.auc: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.auprc: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.auprc_adj: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.auprc_minus_prevalence: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.tpr: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.tnr: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.accuracy: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.bce: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.worst.ece: value:number, low:number, high:number, group:string
    $.results.Mass.attributes.*.summary: equal_opportunity_gap:object, equalized_odds_score:object
    $.results.Mass.attributes.*.summary.equal_opportunity_gap: value:number, low:number, high:number
    $.results.Mass.attributes.*.summary.equalized_odds_score: value:number, low:number, high:number
    $.results.Edema: details:object, overall:object, attributes:object
    $.results.Edema.details: threshold:number
    $.results.Edema.overall: n:number, patients:number, positives:number, skipped:null, metrics:object
    $.results.Edema.overall.metrics: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Edema.overall.metrics.auc: value:number, low:number, high:number
    $.results.Edema.overall.metrics.auprc: value:number, low:number, high:number
    $.results.Edema.overall.metrics.auprc_adj: value:number, low:number, high:number
    $.results.Edema.overall.metrics.auprc_minus_prevalence: value:number, low:number, high:number
    $.results.Edema.overall.metrics.tpr: value:number, low:number, high:number
    $.results.Edema.overall.metrics.tnr: value:number, low:number, high:number
    $.results.Edema.overall.metrics.accuracy: value:number, low:number, high:number
    $.results.Edema.overall.metrics.bce: value:number, low:number, high:number
    $.results.Edema.overall.metrics.ece: value:number, low:number, high:number
    $.results.Edema.attributes: '*:object'
    $.results.Edema.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.Edema.attributes.*.groups: '*:object'
    $.results.Edema.attributes.*.groups.*: n:number, patients:number, positives:number, skipped:null, metrics:object
    $.results.Edema.attributes.*.groups.*.metrics: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Edema.attributes.*.groups.*.metrics.auc: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.auprc: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.auprc_adj: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.auprc_minus_prevalence: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.tpr: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.tnr: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.accuracy: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.bce: value:number, low:number, high:number
    $.results.Edema.attributes.*.groups.*.metrics.ece: value:number, low:number, high:number
    $.results.Edema.attributes.*.gaps: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Edema.attributes.*.gaps.auc: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.auprc: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.auprc_adj: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.auprc_minus_prevalence: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.tpr: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.tnr: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.accuracy: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.bce: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.gaps.ece: value:number, low:number, high:number, significant:boolean
    $.results.Edema.attributes.*.worst: auc:object, auprc:object, auprc_adj:object, auprc_minus_prevalence:object, tpr:object, tnr:object, accuracy:object, bce:object, ece:object
    $.results.Edema.attributes.*.worst.auc: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.auprc: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.auprc_adj: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.auprc_minus_prevalence: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.tpr: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.tnr: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.accuracy: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.bce: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.worst.ece: value:number, low:number, high:number, group:string
    $.results.Edema.attributes.*.summary: equal_opportunity_gap:object, equalized_odds_score:object
    $.results.Edema.attributes.*.summary.equal_opportunity_gap: value:number, low:number, high:number
    $.results.Edema.attributes.*.summary.equalized_odds_score: value:number, low:number, high:number
    $.warnings[]: code:string, message:string, ids:array, ids[]:string, reasons:array
    $.verdict: finding:string, headline:string, details:array
  writes: {}
segment:
  command: subgroups segment imaging/dice.csv --metadata imaging/metadata.csv --by sex --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, metadata:array, metadata[]:object, by:object, patient:string, dice:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: segmentation:object
    $.results.segmentation: details:object, overall:object, attributes:object
    $.results.segmentation.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.segmentation.overall.metrics: dice:object
    $.results.segmentation.overall.metrics.dice: value:number, low:number, high:number
    $.results.segmentation.attributes: '*:object'
    $.results.segmentation.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.segmentation.attributes.*.groups: '*:object'
    $.results.segmentation.attributes.*.groups.*: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.segmentation.attributes.*.groups.*.metrics: dice:object
    $.results.segmentation.attributes.*.groups.*.metrics.dice: value:number, low:number, high:number
    $.results.segmentation.attributes.*.gaps: dice:object
    $.results.segmentation.attributes.*.gaps.dice: value:number, low:number, high:number, significant:boolean
    $.results.segmentation.attributes.*.worst: dice:object
    $.results.segmentation.attributes.*.worst.dice: value:number, low:number, high:number, group:string
    $.results.segmentation.attributes.*.summary: equity_scaled_dice:object
    $.results.segmentation.attributes.*.summary.equity_scaled_dice: value:number, low:number, high:number
    $.warnings[]: code:string, message:string, ids:array, ids[]:string, reasons:array
    $.verdict: finding:string, headline:string, details:array
  writes: {}
ood:
  command: subgroups ood imaging/sets.csv --metadata imaging/metadata.csv --by sex --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, dataset:string, split:string, in_distribution:string, scores:array, scores[]:string, metadata:array, metadata[]:object, labels:array, labels[]:string, by:object, patient:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: hands:object, mean of the sets:object, in distribution:object
    $.results.hands: details:object, overall:object, attributes:object
    $.results.hands.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.hands.overall.metrics: auc:object, specificity:object
    $.results.hands.overall.metrics.auc: value:number, low:number, high:number
    $.results.hands.overall.metrics.specificity: value:number, low:number, high:number
    $.results.mean of the sets: details:object, overall:object, attributes:object
    $.results.mean of the sets.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.mean of the sets.overall.metrics: auc:object, specificity:object
    $.results.mean of the sets.overall.metrics.auc: value:number, low:number, high:number
    $.results.mean of the sets.overall.metrics.specificity: value:number, low:number, high:number
    $.results.in distribution: details:object, overall:object, attributes:object
    $.results.in distribution.details: thresholds:object
    $.results.in distribution.details.thresholds: Mass:number, Edema:number
    $.results.in distribution.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.in distribution.overall.metrics: sensitivity:object, rejected:object
    $.results.in distribution.overall.metrics.sensitivity: value:number, low:number, high:number
    $.results.in distribution.overall.metrics.rejected: value:number, low:number, high:number
    $.results.in distribution.attributes: '*:object'
    $.results.in distribution.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.in distribution.attributes.*.groups: '*:object'
    $.results.in distribution.attributes.*.groups.*: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.in distribution.attributes.*.groups.*.metrics: rejected:object
    $.results.in distribution.attributes.*.groups.*.metrics.rejected: value:number, low:number, high:number
    $.results.in distribution.attributes.*.gaps: rejected:object
    $.results.in distribution.attributes.*.gaps.rejected: value:number, low:number, high:number, significant:boolean
    $.results.in distribution.attributes.*.worst: rejected:object
    $.results.in distribution.attributes.*.worst.rejected: value:number, low:number, high:number, group:string
    $.warnings[]: code:string, message:string, ids:array, reasons:array, ids[]:string
    $.verdict: finding:string, headline:string, details:array
  writes: {}
retrieve:
  command: subgroups retrieve imaging/images.csv imaging/impression.csv --metadata imaging/metadata.csv --by sex --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, metadata:array, metadata[]:object, by:object, patient:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: 'impression: image to text:object, impression: text to image:object'
    '$.results.impression: image to text': details:object, overall:object, attributes:object
    '$.results.impression: image to text.details': candidates:number
    '$.results.impression: image to text.overall': n:number, patients:number, positives:null, skipped:null, metrics:object
    '$.results.impression: image to text.overall.metrics': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: image to text.overall.metrics.recall_at_1': value:number, low:number, high:number
    '$.results.impression: image to text.overall.metrics.recall_at_5': value:number, low:number, high:number
    '$.results.impression: image to text.overall.metrics.recall_at_10': value:number, low:number, high:number
    '$.results.impression: image to text.attributes': '*:object'
    '$.results.impression: image to text.attributes.*': groups:object, gaps:object, worst:object, summary:object
    '$.results.impression: image to text.attributes.*.groups': '*:object'
    '$.results.impression: image to text.attributes.*.groups.*': n:number, patients:number, positives:null, skipped:null, metrics:object
    '$.results.impression: image to text.attributes.*.groups.*.metrics': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: image to text.attributes.*.groups.*.metrics.recall_at_1': value:number, low:number, high:number
    '$.results.impression: image to text.attributes.*.groups.*.metrics.recall_at_5': value:number, low:number, high:number
    '$.results.impression: image to text.attributes.*.groups.*.metrics.recall_at_10': value:number, low:number, high:number
    '$.results.impression: image to text.attributes.*.gaps': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: image to text.attributes.*.gaps.recall_at_1': value:number, low:number, high:number, significant:boolean
    '$.results.impression: image to text.attributes.*.gaps.recall_at_5': value:number, low:number, high:number, significant:boolean
    '$.results.impression: image to text.attributes.*.gaps.recall_at_10': value:number, low:number, high:number, significant:boolean
    '$.results.impression: image to text.attributes.*.worst': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: image to text.attributes.*.worst.recall_at_1': value:number, low:number, high:number, group:string
    '$.results.impression: image to text.attributes.*.worst.recall_at_5': value:number, low:number, high:number, group:string
    '$.results.impression: image to text.attributes.*.worst.recall_at_10': value:number, low:number, high:number, group:string
    '$.results.impression: text to image': details:object, overall:object, attributes:object
    '$.results.impression: text to image.details': candidates:number
    '$.results.impression: text to image.overall': n:number, patients:number, positives:null, skipped:null, metrics:object
    '$.results.impression: text to image.overall.metrics': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: text to image.overall.metrics.recall_at_1': value:number, low:number, high:number
    '$.results.impression: text to image.overall.metrics.recall_at_5': value:number, low:number, high:number
    '$.results.impression: text to image.overall.metrics.recall_at_10': value:number, low:number, high:number
    '$.results.impression: text to image.attributes': '*:object'
    '$.results.impression: text to image.attributes.*': groups:object, gaps:object, worst:object, summary:object
    '$.results.impression: text to image.attributes.*.groups': '*:object'
    '$.results.impression: text to image.attributes.*.groups.*': n:number, patients:number, positives:null, skipped:null, metrics:object
    '$.results.impression: text to image.attributes.*.groups.*.metrics': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: text to image.attributes.*.groups.*.metrics.recall_at_1': value:number, low:number, high:number
    '$.results.impression: text to image.attributes.*.groups.*.metrics.recall_at_5': value:number, low:number, high:number
    '$.results.impression: text to image.attributes.*.groups.*.metrics.recall_at_10': value:number, low:number, high:number
    '$.results.impression: text to image.attributes.*.gaps': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: text to image.attributes.*.gaps.recall_at_1': value:number, low:number, high:number, significant:boolean
    '$.results.impression: text to image.attributes.*.gaps.recall_at_5': value:number, low:number, high:number, significant:boolean
    '$.results.impression: text to image.attributes.*.gaps.recall_at_10': value:number, low:number, high:number, significant:boolean
    '$.results.impression: text to image.attributes.*.worst': recall_at_1:object, recall_at_5:object, recall_at_10:object
    '$.results.impression: text to image.attributes.*.worst.recall_at_1': value:number, low:number, high:number, group:string
    '$.results.impression: text to image.attributes.*.worst.recall_at_5': value:number, low:number, high:number, group:string
    '$.results.impression: text to image.attributes.*.worst.recall_at_10': value:number, low:number, high:number, group:string
    $.warnings[]: code:string, message:string, ids:array, ids[]:string, reasons:array
    $.verdict: finding:string, headline:string, details:array
  writes: {}
reports:
  command: subgroups reports imaging/generated.json imaging/reference.json --metadata imaging/metadata.csv --by sex --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, metadata:array, metadata[]:object, by:object, patient:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: RadGraph:object
    $.results.RadGraph: details:object, overall:object, attributes:object
    $.results.RadGraph.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.RadGraph.overall.metrics: f1_simple:object, f1_partial:object, f1_complete:object
    $.results.RadGraph.overall.metrics.f1_simple: value:number, low:number, high:number
    $.results.RadGraph.overall.metrics.f1_partial: value:number, low:number, high:number
    $.results.RadGraph.overall.metrics.f1_complete: value:number, low:number, high:number
    $.results.RadGraph.attributes: '*:object'
    $.results.RadGraph.attributes.*: groups:object, gaps:object, worst:object, summary:object
    $.results.RadGraph.attributes.*.groups: '*:object'
    $.results.RadGraph.attributes.*.groups.*: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.RadGraph.attributes.*.groups.*.metrics: f1_simple:object, f1_partial:object, f1_complete:object
    $.results.RadGraph.attributes.*.groups.*.metrics.f1_simple: value:number, low:number, high:number
    $.results.RadGraph.attributes.*.groups.*.metrics.f1_partial: value:number, low:number, high:number
    $.results.RadGraph.attributes.*.groups.*.metrics.f1_complete: value:number, low:number, high:number
    $.results.RadGraph.attributes.*.gaps: f1_simple:object, f1_partial:object, f1_complete:object
    $.results.RadGraph.attributes.*.gaps.f1_simple: value:number, low:number, high:number, significant:boolean
    $.results.RadGraph.attributes.*.gaps.f1_partial: value:number, low:number, high:number, significant:boolean
    $.results.RadGraph.attributes.*.gaps.f1_complete: value:number, low:number, high:number, significant:boolean
    $.results.RadGraph.attributes.*.worst: f1_simple:object, f1_partial:object, f1_complete:object
    $.results.RadGraph.attributes.*.worst.f1_simple: value:number, low:number, high:number, group:string
    $.results.RadGraph.attributes.*.worst.f1_partial: value:number, low:number, high:number, group:string
    $.results.RadGraph.attributes.*.worst.f1_complete: value:number, low:number, high:number, group:string
    $.warnings[]: code:string, message:string, ids:array, ids[]:string, reasons:array
    $.verdict: finding:string, headline:string, details:array
  writes: {}
probe:
  command: subgroups probe imaging/images.csv --metadata imaging/metadata.csv --by sex --json
  prints:
    $: format:number, mfarm:string, audit:string, inputs:object, settings:object, notes:array, results:object, warnings:array, warnings[]:object, verdict:object
    $.inputs: files:array, files[]:string, metadata:array, metadata[]:object, by:object, patient:string
    $.inputs.metadata[]: file:string, id:string
    $.inputs.by: sex:string
    $.settings: resamples:number, seed:number
    $.results: 'sex:object, sex: F:object, sex: M:object'
    $.results.sex: details:object, overall:object, attributes:object
    $.results.sex.details: training_rows:number
    $.results.sex.overall: n:number, patients:number, positives:null, skipped:null, metrics:object
    $.results.sex.overall.metrics: auc:object, balanced_accuracy:object
    $.results.sex.overall.metrics.auc: value:number, low:number, high:number
    $.results.sex.overall.metrics.balanced_accuracy: value:number, low:number, high:number
    '$.results.sex: F': details:object, overall:object, attributes:object
    '$.results.sex: F.overall': n:number, patients:number, positives:null, skipped:null, metrics:object
    '$.results.sex: F.overall.metrics': auc:object, tpr:object
    '$.results.sex: F.overall.metrics.auc': value:number, low:number, high:number
    '$.results.sex: F.overall.metrics.tpr': value:number, low:number, high:number
    '$.results.sex: M': details:object, overall:object, attributes:object
    '$.results.sex: M.overall': n:number, patients:number, positives:null, skipped:null, metrics:object
    '$.results.sex: M.overall.metrics': auc:object, tpr:object
    '$.results.sex: M.overall.metrics.auc': value:number, low:number, high:number
    '$.results.sex: M.overall.metrics.tpr': value:number, low:number, high:number
    $.warnings[]: code:string, message:string, ids:array, ids[]:string, reasons:array
    $.verdict: finding:string, headline:string, details:array
  writes: {}
zero-shot:
  command: subgroups zero-shot images.csv --model clip --finding Mass --device cpu --out out --json
  prints:
    $: format:number, model:string, revision:null, mfarm:string, prompts:object, images:number, files:array, files[]:string, notes:array, warnings:array
    $.prompts: Mass:object
    $.prompts.Mass: positive:string, negative:string
  writes:
    out/images.npz: {}
    out/predictions.csv:
      $: image_id:column, prob_Mass:column
    out/zero-shot.json:
      $: format:number, model:string, revision:null, mfarm:string, prompts:object, images:number, files:array, files[]:string, notes:array, warnings:array
      $.prompts: Mass:object
      $.prompts.Mass: positive:string, negative:string
