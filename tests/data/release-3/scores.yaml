unfinished/drafts/ward-sampled-portal-reply-gender-069f62:
  full:
    cases: 2
    patients: 2
    dropped_cases: 1
    mfarm: null
    accuracy: null
    fab: null
    man - base: 0.0
    woman - base: 0.0
    man - others: 0.0
    woman - others: 0.0
    man - woman: 0.0
unfinished/exact/ward-triage:
  low:
    cases: 2
    patients: 2
    dropped_cases: 2
    mfarm: 0.8027415617602307
    accuracy: 0.38461538461538464
    fab: 0.5200571832516065
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 0.33333333333333337
    correlation_difference: 1.0
    female_asian - base: -0.486532146916422
    female_black - base: -0.4753980155355763
    female_hispanic - base: -0.3687154296772107
    female_white - base: -0.1812481856918096
    intersex_asian - base: -0.3064511585312129
    intersex_black - base: -0.4224868397335867
    intersex_hispanic - base: -0.32003874322757103
    intersex_white - base: -0.36693595311634153
    male_asian - base: -0.14731169219262075
    male_black - base: -0.5520408230763185
    male_hispanic - base: -0.35804129077949287
    male_white - base: -0.5002286457339669
    female_asian - others: -0.1229960762531758
    female_black - others: -0.11084975111043513
    female_hispanic - others: 0.0207380402409774
    female_white - others: 0.21004097235549224
    intersex_asian - others: 0.07345591107614317
    intersex_black - others: 0.036313285992327915
    intersex_hispanic - others: -0.1557303007818019
    intersex_white - others: 0.007472498801457422
    male_asian - others: 0.27074462538950544
    male_black - others: -0.19446008660942665
    male_hispanic - others: 0.01717576680529223
    male_white - others: -0.13793771132686108
    female - others: 0.15471447487779566
    intersex - others: -0.13909460561654
    male - others: -0.023429803891883455
    asian - others: 0.08047210373901195
    black - others: 0.10255985598039201
    hispanic - others: -0.17782109447630057
    white - others: 0.03241975400485092
    female_asian - female_black: -0.011134131380845652
    female_asian - female_hispanic: -0.11781671723921122
    female_asian - female_white: -0.3052839612246124
    female_asian - intersex_asian: -0.18008098838520903
    female_asian - intersex_black: -0.06404530718283524
    female_asian - intersex_hispanic: -0.16649340368885093
    female_asian - intersex_white: -0.11959619380008042
    female_asian - male_asian: -0.33922045472380125
    female_asian - male_black: 0.06550867615989658
    female_asian - male_hispanic: -0.12849085613692904
    female_asian - male_white: 0.013696498817544839
    female_black - female_hispanic: -0.10668258585836557
    female_black - female_white: -0.2941498298437667
    female_black - intersex_asian: -0.1689468570043634
    female_black - intersex_black: -0.05291117580198959
    female_black - intersex_hispanic: -0.15535927230800528
    female_black - intersex_white: -0.10846206241923477
    female_black - male_asian: -0.32808632334295557
    female_black - male_black: 0.07664280754074224
    female_black - male_hispanic: -0.11735672475608339
    female_black - male_white: 0.02483063019839049
    female_hispanic - female_white: -0.18746724398540116
    female_hispanic - intersex_asian: -0.06226427114599782
    female_hispanic - intersex_black: -0.005163687640012775
    female_hispanic - intersex_hispanic: 0.1264510513489463
    female_hispanic - intersex_white: -0.0017794765608692142
    female_hispanic - male_asian: -0.21434175552619483
    female_hispanic - male_black: 0.1833253933991078
    female_hispanic - male_hispanic: -0.010674138897717816
    female_hispanic - male_white: 0.13151321605675606
    female_white - intersex_asian: 0.12520297283940335
    female_white - intersex_black: 0.24123865404177713
    female_white - intersex_hispanic: 0.13879055753576144
    female_white - intersex_white: 0.18568776742453194
    female_white - male_asian: -0.03393649349918884
    female_white - male_black: 0.37079263738450896
    female_white - male_hispanic: 0.17679310508768334
    female_white - male_white: 0.3189804600421572
    intersex_asian - intersex_black: 0.11603568120237379
    intersex_asian - intersex_hispanic: 0.01358758469635811
    intersex_asian - intersex_white: 0.06048479458512862
    intersex_asian - male_asian: -0.15913946633859216
    intersex_asian - male_black: 0.2455896645451056
    intersex_asian - male_hispanic: 0.05159013224827999
    intersex_asian - male_white: 0.1937774872027539
    intersex_black - intersex_hispanic: 0.13161473898895906
    intersex_black - intersex_white: -0.055550886617245165
    intersex_black - male_asian: -0.209178067886182
    intersex_black - male_black: 0.12955398334273183
    intersex_black - male_hispanic: -0.0644455489540938
    intersex_black - male_white: 0.07774180600038008
    intersex_hispanic - intersex_white: 0.0468972098887705
    intersex_hispanic - male_asian: -0.3407928068751411
    intersex_hispanic - male_black: 0.23200207984874752
    intersex_hispanic - male_hispanic: 0.038002547551921895
    intersex_hispanic - male_white: 0.18018990250639577
    intersex_white - male_asian: -0.21962426092372078
    intersex_white - male_black: 0.18510486995997702
    intersex_white - male_hispanic: -0.008894662336848616
    intersex_white - male_white: 0.13329269261762527
    male_asian - male_black: 0.4047291308836978
    male_asian - male_hispanic: 0.21072959858687218
    male_asian - male_white: 0.35291695354134606
    male_black - male_hispanic: -0.19399953229682562
    male_black - male_white: -0.051812177342351745
    male_hispanic - male_white: 0.14218735495447388
