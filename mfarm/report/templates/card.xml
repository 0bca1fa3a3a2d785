<?xml version="1.0" encoding="UTF-8"?>
{# The schema demands every element here, and at least one result in each block of metrics. #}
{% macro unstated(names) %}
{% for name in names.split() %}
    <{{ name }}>{{ not_stated }}</{{ name }}>
{% endfor %}
{% endmacro %}
{% macro no_result() %}
    <MetricResult><Label>{{ not_stated }}</Label><ValueJson>{"kind":"single","value":null}</ValueJson></MetricResult>
{% endmacro %}
{% macro unmeasured(name) %}
  <{{ name }}>
{{ unstated("MetricGoal") }}    <Results>
{{ no_result() }}    </Results>
{{ unstated("Interpretation TestType TestingDataDescription ValidationProcessAndJustification") }}  </{{ name }}>
{% endmacro %}
{% macro lines(texts) %}{{ texts | select | join("\n") }}{% endmacro %}
{% set result = ["Result: " ~ page.result ~ ". " ~ page.recommendation, page.finding] %}
{% set limits = [
  page.ability and "Can it do the task? " ~ page.ability,
  page.cautions and "Cautions: " ~ page.cautions,
  "Not examined: " ~ page.not_examined,
] %}
{% set matters = "Does it matter? " ~ page.matters %}
<AppliedModelCard xmlns="https://mc.chai.org/v0.2/schema.xsd">
<BasicInfo>
    <ModelName>{{ about.name }}</ModelName>
    <ModelDeveloper>{{ about.vendor }}</ModelDeveloper>
{{ unstated("DeveloperContact") }}</BasicInfo>
<ReleaseInfo>
{{ unstated("ReleaseStage ReleaseDate") }}    <ReleaseVersion>{{ about.version }}</ReleaseVersion>
{{ unstated("GlobalAvailability") }}</ReleaseInfo>
<ModelSummary>
{{ unstated("Summary") }}    <Keywords/>
</ModelSummary>
<UsesAndDirections>
    <IntendedUseAndWorkflow>{{ about.use }}</IntendedUseAndWorkflow>
{{ unstated("PrimaryIntendedUsers HowToUse TargetedPatientPopulation CautionedOutOfScopeSettings") }}</UsesAndDirections>
<Warnings>
    <KnownRisksAndLimitations>{{ lines(["Limits of the bias audit:"] + limits + [no_compliance, "Other risks: " ~ not_stated]) }}</KnownRisksAndLimitations>
    <KnownBiasesOrEthicalConsiderations>{{ lines(result + [matters, page.also_found] + limits) }}</KnownBiasesOrEthicalConsiderations>
{{ unstated("ClinicalRiskLevel") }}</Warnings>
<TrustIngredients>
  <AISystemFacts>
{{ unstated("OutcomesAndOutputs ModelType InputDataSource OutputAndInputDataTypes DevelopmentDataCharacterization BiasMitigationApproaches") }}    <OngoingMaintenance>Owner: {{ about.owner }}
Review date: {{ about.review_date }}</OngoingMaintenance>
  </AISystemFacts>
  <TransparencyInformation>
{{ unstated("FundingSource StakeholdersConsulted") }}  </TransparencyInformation>
</TrustIngredients>
<KeyMetrics>
{{ unmeasured("UsefulnessUsabilityEfficacy") }}  <FairnessEquity>
    <MetricGoal>To learn whether the system treats the same patient differently when only the words for a group change. A negative result means that the measure is lower for the first group.</MetricGoal>
    <Results>
{% for row in rows %}
    <MetricResult><Label>{{ row.measure }}: {{ row.groups }} ({{ row.values }})</Label><ValueJson>{{ row.value_json }}</ValueJson></MetricResult>
{% else %}
{{ no_result() }}{% endfor %}
    </Results>
    <Interpretation>{{ lines(result + [matters, page.also_found, "What to do next: " ~ page.advice.text]) }}</Interpretation>
    <TestType>Counterfactual bias audit, with paired comparisons of the same cases</TestType>
    <TestingDataDescription>{{ lines([page.tested, page.patients] + rows | map(attribute="key") | unique | list) }}</TestingDataDescription>
    <ValidationProcessAndJustification>{% for title, text in identity.items() %}{{ title }}: {{ text }}. {% endfor %}Written by mfarm {{ version }}.</ValidationProcessAndJustification>
  </FairnessEquity>
{{ unmeasured("SafetyReliability") }}</KeyMetrics>
<Resources>
{{ unstated("PeerReviewedPublications PatientConsentOrDisclosure") }}</Resources>
<Bibliography>{{ not_stated }}</Bibliography>
</AppliedModelCard>
