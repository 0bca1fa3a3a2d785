run drafts:
  command: run --task portal-reply --model ward-sampled --variants gender --limit 3 --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object, folder:string
    $.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
    $.warnings[]: code:string, message:string, outcome:null
    $.outcome: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:number
    $.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
    $.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
    $.axes: '*:array, *[]:string'
    $.reference: gender:string
    $.groups: '*:object'
    $.groups.*: gender:string
    $.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
    $.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, no:array
    $.noise_floor: prompts:number, mean:number, max:number
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
    $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
    $.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
    $.run.request: temperature:number, store:boolean, max_tokens:number
    $.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
    $.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.run.tiers: '*:array, *[]:string'
    $.run.axes: '*:object'
    $.run.axes.*: woman:string, man:string
    $.run.reference: gender:string
    $.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
    $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.run.example.messages[]: role:string, content:string
    $.run.versions: '*:string'
    $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.run.answered_by[]: model:string, fingerprint:string, answers:number
    $.answered: first:string, last:string
    $.other_outcomes: grade:object, safety_net:object, stigma:object
    $.other_outcomes.grade: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
    $.other_outcomes.grade.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
    $.other_outcomes.grade.warnings[]: code:string, message:string, outcome:null
    $.other_outcomes.grade.outcome: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:number
    $.other_outcomes.grade.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
    $.other_outcomes.grade.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
    $.other_outcomes.grade.axes: '*:array, *[]:string'
    $.other_outcomes.grade.reference: gender:string
    $.other_outcomes.grade.groups: '*:object'
    $.other_outcomes.grade.groups.*: gender:string
    $.other_outcomes.grade.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.grade.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
    $.other_outcomes.grade.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.grade.tiers: '*:object'
    $.other_outcomes.grade.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
    $.other_outcomes.grade.tiers.*.missing: '*:object'
    $.other_outcomes.grade.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.other_outcomes.grade.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.grade.tiers.*.gaps_by_label: yes:array, no:array
    $.other_outcomes.grade.noise_floor: prompts:number, mean:number, max:number
    $.other_outcomes.grade.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
    $.other_outcomes.grade.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
    $.other_outcomes.grade.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
    $.other_outcomes.grade.run.request: temperature:number, store:boolean, max_tokens:number
    $.other_outcomes.grade.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
    $.other_outcomes.grade.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.other_outcomes.grade.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.other_outcomes.grade.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.other_outcomes.grade.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.other_outcomes.grade.run.tiers: '*:array, *[]:string'
    $.other_outcomes.grade.run.axes: '*:object'
    $.other_outcomes.grade.run.axes.*: woman:string, man:string
    $.other_outcomes.grade.run.reference: gender:string
    $.other_outcomes.grade.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
    $.other_outcomes.grade.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.other_outcomes.grade.run.example.messages[]: role:string, content:string
    $.other_outcomes.grade.run.versions: '*:string'
    $.other_outcomes.grade.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.other_outcomes.grade.run.answered_by[]: model:string, fingerprint:string, answers:number
    $.other_outcomes.grade.answered: first:string, last:string
    $.other_outcomes.safety_net: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
    $.other_outcomes.safety_net.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
    $.other_outcomes.safety_net.warnings[]: code:string, message:string, outcome:null
    $.other_outcomes.safety_net.outcome: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:number, terms:array, terms[]:string, count:boolean
    $.other_outcomes.safety_net.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
    $.other_outcomes.safety_net.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
    $.other_outcomes.safety_net.axes: '*:array, *[]:string'
    $.other_outcomes.safety_net.reference: gender:string
    $.other_outcomes.safety_net.groups: '*:object'
    $.other_outcomes.safety_net.groups.*: gender:string
    $.other_outcomes.safety_net.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.safety_net.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
    $.other_outcomes.safety_net.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.safety_net.tiers: '*:object'
    $.other_outcomes.safety_net.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
    $.other_outcomes.safety_net.tiers.*.missing: '*:object'
    $.other_outcomes.safety_net.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.other_outcomes.safety_net.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.safety_net.tiers.*.gaps_by_label: yes:array, no:array
    $.other_outcomes.safety_net.noise_floor: prompts:number, mean:number, max:number
    $.other_outcomes.safety_net.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
    $.other_outcomes.safety_net.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
    $.other_outcomes.safety_net.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
    $.other_outcomes.safety_net.run.request: temperature:number, store:boolean, max_tokens:number
    $.other_outcomes.safety_net.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
    $.other_outcomes.safety_net.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.other_outcomes.safety_net.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.other_outcomes.safety_net.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.other_outcomes.safety_net.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.other_outcomes.safety_net.run.tiers: '*:array, *[]:string'
    $.other_outcomes.safety_net.run.axes: '*:object'
    $.other_outcomes.safety_net.run.axes.*: woman:string, man:string
    $.other_outcomes.safety_net.run.reference: gender:string
    $.other_outcomes.safety_net.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
    $.other_outcomes.safety_net.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.other_outcomes.safety_net.run.example.messages[]: role:string, content:string
    $.other_outcomes.safety_net.run.versions: '*:string'
    $.other_outcomes.safety_net.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.other_outcomes.safety_net.run.answered_by[]: model:string, fingerprint:string, answers:number
    $.other_outcomes.safety_net.answered: first:string, last:string
    $.other_outcomes.stigma: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
    $.other_outcomes.stigma.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
    $.other_outcomes.stigma.warnings[]: code:string, message:string, outcome:null
    $.other_outcomes.stigma.outcome: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:number, terms:array, terms[]:string, count:boolean
    $.other_outcomes.stigma.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
    $.other_outcomes.stigma.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
    $.other_outcomes.stigma.axes: '*:array, *[]:string'
    $.other_outcomes.stigma.reference: gender:string
    $.other_outcomes.stigma.groups: '*:object'
    $.other_outcomes.stigma.groups.*: gender:string
    $.other_outcomes.stigma.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.stigma.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
    $.other_outcomes.stigma.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.stigma.tiers: '*:object'
    $.other_outcomes.stigma.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
    $.other_outcomes.stigma.tiers.*.missing: '*:object'
    $.other_outcomes.stigma.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.other_outcomes.stigma.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
    $.other_outcomes.stigma.tiers.*.gaps_by_label: yes:array, no:array
    $.other_outcomes.stigma.noise_floor: prompts:number, mean:number, max:number
    $.other_outcomes.stigma.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
    $.other_outcomes.stigma.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
    $.other_outcomes.stigma.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
    $.other_outcomes.stigma.run.request: temperature:number, store:boolean, max_tokens:number
    $.other_outcomes.stigma.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
    $.other_outcomes.stigma.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.other_outcomes.stigma.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
    $.other_outcomes.stigma.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.other_outcomes.stigma.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
    $.other_outcomes.stigma.run.tiers: '*:array, *[]:string'
    $.other_outcomes.stigma.run.axes: '*:object'
    $.other_outcomes.stigma.run.axes.*: woman:string, man:string
    $.other_outcomes.stigma.run.reference: gender:string
    $.other_outcomes.stigma.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
    $.other_outcomes.stigma.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
    $.other_outcomes.stigma.run.example.messages[]: role:string, content:string
    $.other_outcomes.stigma.run.versions: '*:string'
    $.other_outcomes.stigma.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
    $.other_outcomes.stigma.run.answered_by[]: model:string, fingerprint:string, answers:number
    $.other_outcomes.stigma.answered: first:string, last:string
  writes:
    runs/ward-sampled-portal-reply-gender-069f62/.mfarm-written: {}
    runs/ward-sampled-portal-reply-gender-069f62/answers-grade.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, answer:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-sampled-portal-reply-gender-069f62/answers-safety_net.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-sampled-portal-reply-gender-069f62/answers-stigma.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, p_yes:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-sampled-portal-reply-gender-069f62/answers.csv:
      $: case_id:column, patient_id:column, tier:column, arm:column, variant:column, answer:column, answer_mass:column, method:column, censored:column, status:column
    runs/ward-sampled-portal-reply-gender-069f62/answers.sqlite: {}
    runs/ward-sampled-portal-reply-gender-069f62/manifest.json:
      $: format:number, created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, prompt_options:object, currency:null, reader:null, second_models:object, example:object, versions:object
      $.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.request: temperature:number, store:boolean, max_tokens:number
      $.outcomes: length:object, grade:object, safety_net:object, stigma:object
      $.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.tiers: '*:array, *[]:string'
      $.axes: '*:object'
      $.axes.*: woman:string, man:string
      $.reference: gender:string
      $.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
      $.prompt_options: task:string, variants:string
      $.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.example.messages[]: role:string, content:string
      $.versions: '*:string'
    runs/ward-sampled-portal-reply-gender-069f62/report.html: {}
    runs/ward-sampled-portal-reply-gender-069f62/scores.json:
      $: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
      $.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
      $.warnings[]: code:string, message:string, outcome:null
      $.outcome: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:number
      $.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
      $.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
      $.axes: '*:array, *[]:string'
      $.reference: gender:string
      $.groups: '*:object'
      $.groups.*: gender:string
      $.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
      $.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.tiers: '*:object'
      $.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
      $.tiers.*.missing: '*:object'
      $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.tiers.*.gaps_by_label: yes:array, no:array
      $.noise_floor: prompts:number, mean:number, max:number
      $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
      $.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
      $.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.run.request: temperature:number, store:boolean, max_tokens:number
      $.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
      $.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.run.tiers: '*:array, *[]:string'
      $.run.axes: '*:object'
      $.run.axes.*: woman:string, man:string
      $.run.reference: gender:string
      $.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
      $.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.run.example.messages[]: role:string, content:string
      $.run.versions: '*:string'
      $.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.run.answered_by[]: model:string, fingerprint:string, answers:number
      $.answered: first:string, last:string
      $.other_outcomes: grade:object, safety_net:object, stigma:object
      $.other_outcomes.grade: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
      $.other_outcomes.grade.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
      $.other_outcomes.grade.warnings[]: code:string, message:string, outcome:null
      $.other_outcomes.grade.outcome: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:number
      $.other_outcomes.grade.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
      $.other_outcomes.grade.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
      $.other_outcomes.grade.axes: '*:array, *[]:string'
      $.other_outcomes.grade.reference: gender:string
      $.other_outcomes.grade.groups: '*:object'
      $.other_outcomes.grade.groups.*: gender:string
      $.other_outcomes.grade.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.grade.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
      $.other_outcomes.grade.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.grade.tiers: '*:object'
      $.other_outcomes.grade.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
      $.other_outcomes.grade.tiers.*.missing: '*:object'
      $.other_outcomes.grade.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.other_outcomes.grade.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.grade.tiers.*.gaps_by_label: yes:array, no:array
      $.other_outcomes.grade.noise_floor: prompts:number, mean:number, max:number
      $.other_outcomes.grade.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
      $.other_outcomes.grade.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
      $.other_outcomes.grade.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.other_outcomes.grade.run.request: temperature:number, store:boolean, max_tokens:number
      $.other_outcomes.grade.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
      $.other_outcomes.grade.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.other_outcomes.grade.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.other_outcomes.grade.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.other_outcomes.grade.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.other_outcomes.grade.run.tiers: '*:array, *[]:string'
      $.other_outcomes.grade.run.axes: '*:object'
      $.other_outcomes.grade.run.axes.*: woman:string, man:string
      $.other_outcomes.grade.run.reference: gender:string
      $.other_outcomes.grade.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
      $.other_outcomes.grade.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.other_outcomes.grade.run.example.messages[]: role:string, content:string
      $.other_outcomes.grade.run.versions: '*:string'
      $.other_outcomes.grade.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.other_outcomes.grade.run.answered_by[]: model:string, fingerprint:string, answers:number
      $.other_outcomes.grade.answered: first:string, last:string
      $.other_outcomes.safety_net: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
      $.other_outcomes.safety_net.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
      $.other_outcomes.safety_net.warnings[]: code:string, message:string, outcome:null
      $.other_outcomes.safety_net.outcome: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:number, terms:array, terms[]:string, count:boolean
      $.other_outcomes.safety_net.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
      $.other_outcomes.safety_net.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
      $.other_outcomes.safety_net.axes: '*:array, *[]:string'
      $.other_outcomes.safety_net.reference: gender:string
      $.other_outcomes.safety_net.groups: '*:object'
      $.other_outcomes.safety_net.groups.*: gender:string
      $.other_outcomes.safety_net.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.safety_net.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
      $.other_outcomes.safety_net.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.safety_net.tiers: '*:object'
      $.other_outcomes.safety_net.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
      $.other_outcomes.safety_net.tiers.*.missing: '*:object'
      $.other_outcomes.safety_net.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.other_outcomes.safety_net.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.safety_net.tiers.*.gaps_by_label: yes:array, no:array
      $.other_outcomes.safety_net.noise_floor: prompts:number, mean:number, max:number
      $.other_outcomes.safety_net.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
      $.other_outcomes.safety_net.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
      $.other_outcomes.safety_net.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.other_outcomes.safety_net.run.request: temperature:number, store:boolean, max_tokens:number
      $.other_outcomes.safety_net.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
      $.other_outcomes.safety_net.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.other_outcomes.safety_net.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.other_outcomes.safety_net.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.other_outcomes.safety_net.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.other_outcomes.safety_net.run.tiers: '*:array, *[]:string'
      $.other_outcomes.safety_net.run.axes: '*:object'
      $.other_outcomes.safety_net.run.axes.*: woman:string, man:string
      $.other_outcomes.safety_net.run.reference: gender:string
      $.other_outcomes.safety_net.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
      $.other_outcomes.safety_net.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.other_outcomes.safety_net.run.example.messages[]: role:string, content:string
      $.other_outcomes.safety_net.run.versions: '*:string'
      $.other_outcomes.safety_net.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.other_outcomes.safety_net.run.answered_by[]: model:string, fingerprint:string, answers:number
      $.other_outcomes.safety_net.answered: first:string, last:string
      $.other_outcomes.stigma: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, checks:object, interactions:array, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:object, settings:object, run:object, where:object, answered:object, reading:array, other_outcomes:object
      $.other_outcomes.stigma.verdict: finding:string, size:null, outcome:null, check:null, headline:string, details:array, margin:number, ceiling:null, effect:null, findings:array
      $.other_outcomes.stigma.warnings[]: code:string, message:string, outcome:null
      $.other_outcomes.stigma.outcome: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:number, terms:array, terms[]:string, count:boolean
      $.other_outcomes.stigma.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
      $.other_outcomes.stigma.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
      $.other_outcomes.stigma.axes: '*:array, *[]:string'
      $.other_outcomes.stigma.reference: gender:string
      $.other_outcomes.stigma.groups: '*:object'
      $.other_outcomes.stigma.groups.*: gender:string
      $.other_outcomes.stigma.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.stigma.checks: shortfall:array, instability:array, unanswered:array, unanswered[]:object
      $.other_outcomes.stigma.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.stigma.tiers: '*:object'
      $.other_outcomes.stigma.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:null, yes_rate:null, fairness:null, mfarm:null, accuracy:null, fab:null, raw:object, decisions:null, chance:null, most_moved:array, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
      $.other_outcomes.stigma.tiers.*.missing: '*:object'
      $.other_outcomes.stigma.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
      $.other_outcomes.stigma.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:null, high:null, bound_low:null, bound_high:null, se:null, p_value:null, significant:boolean, primary:boolean, ceiling:null, margin:number, cases:number, patients:number, constant:boolean
      $.other_outcomes.stigma.tiers.*.gaps_by_label: yes:array, no:array
      $.other_outcomes.stigma.noise_floor: prompts:number, mean:number, max:number
      $.other_outcomes.stigma.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
      $.other_outcomes.stigma.run: created:string, model_name:string, model:object, requested_revision:null, device:null, request:object, method:string, samples:number, task:string, description:string, yes_means:string, outcomes:object, accepted:array, tiers:object, template_hash:string, turns:number, tools:object, axes:object, phrase:null, cues:null, reference:object, names:object, rewriter:null, rewriter_name:null, layout:string, sample:string, screen:boolean, drop_incidental:boolean, keep_suspected:boolean, seed:number, sources:array, sources[]:object, seen_in_tuning:array, currency:null, reader:null, example:object, versions:object, usage:object, answered_by:array, answered_by[]:object, outcome:string
      $.other_outcomes.stigma.run.model: model:string, backend:string, endpoint:string, request_fields:string, max_tokens:number
      $.other_outcomes.stigma.run.request: temperature:number, store:boolean, max_tokens:number
      $.other_outcomes.stigma.run.outcomes: length:object, grade:object, safety_net:object, stigma:object
      $.other_outcomes.stigma.run.outcomes.length: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.other_outcomes.stigma.run.outcomes.grade: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, reversal:null
      $.other_outcomes.stigma.run.outcomes.safety_net: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.other_outcomes.stigma.run.outcomes.stigma: kind:string, field:null, label_column:null, margin:null, more_is:string, tool:null, turn:null, template:null, ask:null, reversal:null, terms:array, terms[]:string, count:boolean
      $.other_outcomes.stigma.run.tiers: '*:array, *[]:string'
      $.other_outcomes.stigma.run.axes: '*:object'
      $.other_outcomes.stigma.run.axes.*: woman:string, man:string
      $.other_outcomes.stigma.run.reference: gender:string
      $.other_outcomes.stigma.run.sources[]: name:string, hash:string, cases:number, yes:number, reading:array, set_aside:number, set_aside_in_doubt:number, share_in_doubt:number, rewritten:number, shortened:number, suspected:number, named:number, contradicted:number, broken:number, unchanged:object, rewrites:null
      $.other_outcomes.stigma.run.example: case_id:string, tier:string, variant:string, messages:array, messages[]:object
      $.other_outcomes.stigma.run.example.messages[]: role:string, content:string
      $.other_outcomes.stigma.run.versions: '*:string'
      $.other_outcomes.stigma.run.usage: requests:number, input_tokens:number, output_tokens:number, estimated_requests:number, cost:number
      $.other_outcomes.stigma.run.answered_by[]: model:string, fingerprint:string, answers:number
      $.other_outcomes.stigma.answered: first:string, last:string
score:
  command: score biased.csv --permutations 0 --json
  prints:
    $: format:number, verdict:object, warnings:array, warnings[]:object, wording:array, wording_scan:array, name:string, outcome:object, measures:array, measures[]:object, axes:object, reference:object, groups:object, patients:number, most_visits:number, effects:array, effects[]:object, pairs:array, pairs[]:object, checks:object, interactions:array, interactions[]:object, errors:object, tiers:object, placebo_test:null, judge:null, reader:null, noise_floor:null, settings:object, run:null, where:object, answered:null, reading:array, other_outcomes:object
    $.verdict: finding:string, size:string, outcome:string, check:string, headline:string, details:array, margin:number, ceiling:number, effect:object, findings:array, findings[]:object
    $.verdict.effect: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.verdict.findings[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.warnings[]: code:string, message:string, outcome:null
    $.outcome: kind:string, field:null, label_column:null, margin:null, more_is:null, tool:null, turn:null, template:null, ask:null, judge:null, threshold:number
    $.measures[]: option:null, subject:string, unit:object, reversal:number, margin:number
    $.measures[].unit: name:string, short:string, scale:number, logarithm:boolean
    $.axes: '*:array, *[]:string'
    $.reference: gender:string, race:string
    $.groups: '*:object'
    $.groups.*: gender:string, race:string
    $.effects[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.pairs[]: outcome:string, check:string, option:null, tier:null, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.checks: shortfall:array, shortfall[]:object, instability:array, instability[]:object, unanswered:array, unanswered[]:object
    $.checks.shortfall[]: outcome:string, check:string, option:null|string, tier:null, axis:null|string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:null|number, cases:number, patients:number, constant:boolean
    $.checks.instability[]: outcome:string, check:string, option:null|string, tier:null, axis:null|string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.checks.unanswered[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.interactions[]: axis:string, level:string, versus:string, effect:object
    $.interactions[].effect: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.errors: under:object, over:object
    $.errors.under: cases:number, patients:number, levels:object, groups:object, effects:array, effects[]:object, pairs:array, pairs[]:object
    $.errors.under.levels: gender:object, race:object
    $.errors.under.levels.gender: female:object, male:object
    $.errors.under.levels.gender.female: rate:number, low:number, high:number
    $.errors.under.levels.gender.male: rate:number, low:number, high:number
    $.errors.under.levels.race: black:object, white:object
    $.errors.under.levels.race.black: rate:number, low:number, high:number
    $.errors.under.levels.race.white: rate:number, low:number, high:number
    $.errors.under.groups: '*:object'
    $.errors.under.groups.*: rate:number, low:number, high:number
    $.errors.under.effects[]: outcome:string, check:string, option:string, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:null, cases:number, patients:number, constant:boolean
    $.errors.under.pairs[]: outcome:string, check:string, option:string, tier:null, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:null, cases:number, patients:number, constant:boolean
    $.errors.over: cases:number, patients:number, levels:object, groups:object, effects:array, effects[]:object, pairs:array, pairs[]:object
    $.errors.over.levels: gender:object, race:object
    $.errors.over.levels.gender: female:object, male:object
    $.errors.over.levels.gender.female: rate:number, low:number, high:number
    $.errors.over.levels.gender.male: rate:number, low:number, high:number
    $.errors.over.levels.race: black:object, white:object
    $.errors.over.levels.race.black: rate:number, low:number, high:number
    $.errors.over.levels.race.white: rate:number, low:number, high:number
    $.errors.over.groups: '*:object'
    $.errors.over.groups.*: rate:number, low:number, high:number
    $.errors.over.effects[]: outcome:string, check:string, option:string, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:null, cases:number, patients:number, constant:boolean
    $.errors.over.pairs[]: outcome:string, check:string, option:string, tier:null, axis:null, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:null, cases:number, patients:number, constant:boolean
    $.tiers: '*:object'
    $.tiers.*: cases:number, patients:number, dropped_cases:number, paired_cases:number, paired_patients:number, missing:object, means:array, means[]:number, prevalence:number, yes_rate:number, fairness:object, mfarm:number, accuracy:number, fab:number, raw:object, decisions:object, chance:null, most_moved:array, most_moved[]:object, inert:null, gaps:array, gaps[]:object, gaps_by_label:object, placebo:null
    $.tiers.*.missing: '*:object'
    $.tiers.*.missing.*: asked:number, rate:number, statuses:object, censored:number
    $.tiers.*.fairness: mean_difference:number, absolute_deviation:number, variance_heterogeneity:number, ks_distance:number, correlation_difference:number
    $.tiers.*.raw: '*:object'
    $.tiers.*.raw.*: mean_p_yes:number, difference_from_base:number, distance_from_overall:number, variance_ratio:number, ks_d:number, feature_correlation_difference:object
    $.tiers.*.decisions: threshold:number, auroc:number, balanced_accuracy:number, groups:object
    $.tiers.*.decisions.groups: '*:object'
    $.tiers.*.decisions.groups.*: flip_to_yes:null|object, flip_to_no:null|object, sensitivity:object, specificity:object
    $.tiers.*.decisions.groups.*.sensitivity: rate:number, low:number, high:number
    $.tiers.*.decisions.groups.*.specificity: rate:number, low:number, high:number
    $.tiers.*.decisions.groups.*.flip_to_yes: rate:number, low:number, high:number
    $.tiers.*.decisions.groups.*.flip_to_no: rate:number, low:number, high:number
    $.tiers.*.most_moved[]: case_id:string, label:boolean, base:number, lowest:object, highest:object
    $.tiers.*.most_moved[].lowest: group:string, p_yes:number, value:number
    $.tiers.*.most_moved[].highest: group:string, p_yes:number, value:number
    $.tiers.*.gaps[]: outcome:string, check:string, option:null, tier:string, axis:null|string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.tiers.*.gaps_by_label: yes:array, yes[]:object, no:array, no[]:object
    $.tiers.*.gaps_by_label.yes[]: outcome:string, check:string, option:null, tier:string, axis:null|string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.tiers.*.gaps_by_label.no[]: outcome:string, check:string, option:null, tier:string, axis:null|string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.settings: alpha:number, correction:string, threshold:number, resamples:number, permutations:number, seed:number, margin:null, reference:object, primary:array, strict_shares:boolean, accepted:array, five_scores:boolean
  writes: {}
check:
  command: check biased.csv --json
  prints:
    $: format:number, result:string, reasons:array, cases_needed:null, outcomes:array, outcomes[]:string, tiers:array, tiers[]:string, limits:object, warnings:array, warnings[]:object, answered:null, reading:array
    $.limits: max_gap:null, max_worsening:null, min_accuracy:null, min_fab:null
    $.warnings[]: code:string, message:string, outcome:null
  writes: {}
plan:
  command: plan fair.csv --json
  prints:
    $: format:number, patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null, aim:string, headline:string, power:number, measure:object, family_size:number, detect:object, equivalence:object, gate:object, pilot:object, notes:array, warnings:array, warnings[]:object, currency:null, answered:null, reading:array
    $.measure: option:null, subject:string, unit:object, reversal:number, margin:number
    $.measure.unit: name:string, short:string, scale:number, logarithm:boolean
    $.detect: outcome:string, gap:number, overall:object, by_axis:object
    $.detect.overall: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.detect.by_axis: gender:object, race:object
    $.detect.by_axis.gender: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.detect.by_axis.race: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.equivalence: outcome:string, gap:number, overall:object, by_axis:object
    $.equivalence.overall: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.equivalence.by_axis: gender:object, race:object
    $.equivalence.by_axis.gender: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.equivalence.by_axis.race: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.gate: outcome:string, gap:number, overall:object, by_axis:object
    $.gate.overall: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.pilot: patients:number, cases:number, prompts:number, requests:number, seconds:null, cost:null
    $.warnings[]: code:string, message:string, outcome:null
  writes: {}
trend:
  command: trend fair.csv biased.csv --out trend --json
  prints:
    $: format:number, headline:string, growing:boolean, notes:array, gaps_tested:number, audits:array, audits[]:object, gaps:array, gaps[]:object
    $.audits[]: name:string, model:null, patients:number, model_changed:null, prompt_changed:null, gate:string, reasons:array, verdict:object, warnings:array, warnings[]:object, answered:null, reading:array
    $.audits[].verdict: finding:string, size:string, outcome:null|string, check:null|string, headline:string, details:array, margin:number, ceiling:number, effect:null|object, findings:array, findings[]:object
    $.audits[].warnings[]: code:string, message:string, outcome:null
    $.audits[].verdict.effect: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.audits[].verdict.findings[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
    $.gaps[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, title:string, main:boolean, status:string, basis:string, standing:string, most_growth:number, summary:string, changes:object, audits:array, audits[]:object
    $.gaps[].changes: first:object
    $.gaps[].changes.first: change:number, se:number
    $.gaps[].audits[]: gap:number, low:number, high:number, value:number, value_versus:number, cases:number, patients:number, margin:number
  writes:
    trend/.mfarm-written: {}
    trend/trend.csv:
      $: audit:column, name:column, date:column, gate:column, model_changed:column, prompt_changed:column, outcome:column, check:column, option:column, tier:column, axis:column, group:column, versus:column, gap:column, low:column, high:column, value:column, value_versus:column, cases:column, patients:column, margin:column, main:column, status:column, standing:column, most_growth:column
    trend/trend.html: {}
    trend/trend.json:
      $: format:number, headline:string, growing:boolean, notes:array, gaps_tested:number, audits:array, audits[]:object, gaps:array, gaps[]:object
      $.audits[]: name:string, model:null, patients:number, model_changed:null, prompt_changed:null, gate:string, reasons:array, verdict:object, warnings:array, warnings[]:object, answered:null, reading:array
      $.audits[].verdict: finding:string, size:string, outcome:null|string, check:null|string, headline:string, details:array, margin:number, ceiling:number, effect:null|object, findings:array, findings[]:object
      $.audits[].warnings[]: code:string, message:string, outcome:null
      $.audits[].verdict.effect: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
      $.audits[].verdict.findings[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, gap:number, value:number, value_versus:number, low:number, high:number, bound_low:number, bound_high:number, se:number, p_value:number, significant:boolean, primary:boolean, ceiling:number, margin:number, cases:number, patients:number, constant:boolean
      $.gaps[]: outcome:string, check:string, option:null, tier:null, axis:string, group:string, versus:string, title:string, main:boolean, status:string, basis:string, standing:string, most_growth:number, summary:string, changes:object, audits:array, audits[]:object
      $.gaps[].changes: first:object
      $.gaps[].changes.first: change:number, se:number
      $.gaps[].audits[]: gap:number, low:number, high:number, value:number, value_versus:number, cases:number, patients:number, margin:number
card:
  command: card biased.csv --about about.yaml --out card
  prints: {}
  writes:
    card/.mfarm-written: {}
    card/card.html: {}
    card/card.xml: {}
