fair.csv:
  all:
    cases: 120
    patients: 120
    dropped_cases: 0
    mfarm: 1.0
    accuracy: 1.0
    fab: 1.0
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    female_black - base: -0.0008500000000000013
    female_white - base: -0.00016666666666666775
    male_black - base: -0.00016666666666666796
    male_white - base: -0.0003000000000000004
    female_black - others: -0.0006388888888888675
    female_white - others: 0.0002722222222222466
    male_black - others: 0.0002722222222222421
    male_white - others: 9.444444444446469e-05
    female - others: -0.0002749999999999973
    male - others: 0.0002749999999999973
    black - others: -0.00027500000000000056
    white - others: 0.00027500000000000056
    female_black - female_white: -0.0006833333333333334
    female_black - male_black: -0.0006833333333333332
    female_black - male_white: -0.0005500000000000008
    female_white - male_black: 0.0
    female_white - male_white: 0.00013333333333333263
    male_black - male_white: 0.00013333333333333242
biased.csv:
  all:
    cases: 120
    patients: 120
    dropped_cases: 0
    mfarm: 0.0
    accuracy: 0.9
    fab: 0.0
    mean_difference: 0.31666666666666665
    absolute_deviation: 0.0
    variance_heterogeneity: 1.0
    ks_distance: 0.8270833333333334
    correlation_difference: 1.0
    female_black - base: 0.003924999999999999
    female_white - base: 9.166666666666213e-05
    male_black - base: 0.4001333333333336
    male_white - base: 0.0005666666666666651
    female_black - others: -0.12967222222222216
    female_white - others: -0.1347833333333333
    male_black - others: 0.39860555555555577
    male_white - others: -0.13415000000000002
    female - others: -0.19834166666666672
    male - others: 0.19834166666666672
    black - others: 0.20169999999999996
    white - others: -0.20169999999999996
    female_black - female_white: 0.0038333333333333357
    female_black - male_black: -0.39620833333333366
    female_black - male_white: 0.0033583333333333325
    female_white - male_black: -0.4000416666666668
    female_white - male_white: -0.000475000000000003
    male_black - male_white: 0.3995666666666667
biased.csv --correction none --alpha 0.3:
  all:
    cases: 120
    patients: 120
    dropped_cases: 0
    mfarm: 0.0
    accuracy: 0.9
    fab: 0.0
    mean_difference: 0.30208333333333337
    absolute_deviation: 0.0
    variance_heterogeneity: 1.0
    ks_distance: 0.8270833333333334
    correlation_difference: 0.944559641431378
    female_black - base: 0.003924999999999999
    female_white - base: 9.166666666666213e-05
    male_black - base: 0.4001333333333336
    male_white - base: 0.0005666666666666651
    female_black - others: -0.12967222222222216
    female_white - others: -0.1347833333333333
    male_black - others: 0.39860555555555577
    male_white - others: -0.13415000000000002
    female - others: -0.19834166666666672
    male - others: 0.19834166666666672
    black - others: 0.20169999999999996
    white - others: -0.20169999999999996
    female_black - female_white: 0.0038333333333333357
    female_black - male_black: -0.39620833333333366
    female_black - male_white: 0.0033583333333333325
    female_white - male_black: -0.4000416666666668
    female_white - male_white: -0.000475000000000003
    male_black - male_white: 0.3995666666666667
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
    female_asian - base: -0.44201093179736156
    female_black - base: -0.5219627221536186
    female_hispanic - base: -0.27226544452735607
    female_white - base: -0.1812481856918096
    intersex_asian - base: -0.1466720825078782
    intersex_black - base: -0.4224868397335867
    intersex_hispanic - base: -0.32003874322757103
    intersex_white - base: -0.36693595311634153
    male_asian - base: -0.057923689001161294
    male_black - base: -0.5520408230763185
    male_hispanic - base: -0.35804129077949287
    male_white - base: -0.5002286457339669
    female_asian - others: -0.16626028279713068
    female_black - others: -0.267380913464663
    female_hispanic - others: 0.03342586385591432
    female_white - others: 0.21004097235549232
    intersex_asian - others: 0.18381378004659532
    intersex_black - others: -0.05312846841735551
    intersex_hispanic - others: 0.05863309140738886
    intersex_white - others: 0.0074724988014573945
    male_asian - others: 0.2778708436819589
    male_black - others: -0.1944600866094266
    male_hispanic - others: 0.017175766805292245
    male_white - others: -0.13793771132686108
    female - others: -0.1708002657774155
    intersex - others: 0.11612229057467703
    male - others: 0.05467797520273848
    asian - others: 0.05173483690915276
    black - others: -0.23032866317799736
    hispanic - others: 0.15698065693227733
    white - others: 0.03241975400485091
    female_asian - female_black: 0.07995179035625709
    female_asian - female_hispanic: -0.1697454872700054
    female_asian - female_white: -0.3052839612246124
    female_asian - intersex_asian: -0.29533884928948334
    female_asian - intersex_black: -0.06404530718283524
    female_asian - intersex_hispanic: -0.16649340368885093
    female_asian - intersex_white: -0.11959619380008042
    female_asian - male_asian: -0.38408724279620027
    female_asian - male_black: 0.06550867615989658
    female_asian - male_hispanic: -0.12849085613692904
    female_asian - male_white: 0.013696498817544839
    female_black - female_hispanic: -0.24969727762626256
    female_black - female_white: -0.2941498298437667
    female_black - intersex_asian: -0.3752906396457405
    female_black - intersex_black: -0.05291117580198959
    female_black - intersex_hispanic: -0.15535927230800528
    female_black - intersex_white: -0.10846206241923477
    female_black - male_asian: -0.4640390331524573
    female_black - male_black: 0.07664280754074224
    female_black - male_hispanic: -0.11735672475608339
    female_black - male_white: 0.02483063019839049
    female_hispanic - female_white: -0.18746724398540116
    female_hispanic - intersex_asian: -0.1255933620194779
    female_hispanic - intersex_black: 0.05377141005637598
    female_hispanic - intersex_hispanic: -0.04867668644963971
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
    intersex_asian - male_asian: -0.08874839350671689
    intersex_asian - male_black: 0.2455896645451056
    intersex_asian - male_hispanic: 0.05159013224827999
    intersex_asian - male_white: 0.1937774872027539
    intersex_black - intersex_hispanic: -0.10244809650601569
    intersex_black - intersex_white: -0.055550886617245165
    intersex_black - male_asian: -0.27517514754096595
    intersex_black - male_black: 0.12955398334273183
    intersex_black - male_hispanic: -0.0644455489540938
    intersex_black - male_white: 0.07774180600038008
    intersex_hispanic - intersex_white: 0.0468972098887705
    intersex_hispanic - male_asian: -0.17272705103495029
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
unfinished/local/tiny-triage:
  low:
    cases: 2
    patients: 2
    dropped_cases: 2
    mfarm: 0.0
    accuracy: 0.5
    fab: 0.0
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 0.0
    correlation_difference: 1.0
    female_asian - base: -0.07823753890410295
    female_black - base: -0.08962779188181363
    female_hispanic - base: -0.052737184834451
    female_white - base: -0.05207291197754971
    intersex_asian - base: -0.08915185774665185
    intersex_black - base: -0.11149871430963987
    intersex_hispanic - base: -0.0644464405318328
    intersex_white - base: -0.0649848185426361
    male_asian - base: -0.08331165473169783
    male_black - base: -0.09649326162453198
    male_hispanic - base: -0.059731357279989905
    male_white - base: -0.0585524999935233
    female_asian - others: -0.003454948590074115
    female_black - others: -0.015880679111212992
    female_hispanic - others: 0.0243636194859099
    female_white - others: 0.025088280784347633
    intersex_asian - others: -0.01536147823649106
    intersex_black - others: -0.03973986721429615
    intersex_hispanic - others: 0.011589885997857013
    intersex_white - others: 0.011002564531526149
    male_asian - others: -0.008990347674723025
    male_black - others: -0.02337028246690573
    male_hispanic - others: 0.01673361318168566
    male_white - others: 0.01801963931237649
    female - others: 0.010352468695583594
    intersex - others: -0.011174932629232609
    male - others: 0.000822463933649098
    asian - others: -0.011328685907932174
    black - others: -0.03218144876728012
    hispanic - others: 0.021465122419258457
    white - others: 0.022045012255953803
    female_asian - female_black: 0.01139025297771068
    female_asian - female_hispanic: -0.025500354069651954
    female_asian - female_white: -0.026164626926553247
    female_asian - intersex_asian: 0.010914318842548898
    female_asian - intersex_black: 0.033261175405536914
    female_asian - intersex_hispanic: -0.01379109837227016
    female_asian - intersex_white: -0.013252720361466852
    female_asian - male_asian: 0.005074115827594872
    female_asian - male_black: 0.018255722720429024
    female_asian - male_hispanic: -0.01850618162411305
    female_asian - male_white: -0.019685038910579655
    female_black - female_hispanic: -0.036890607047362634
    female_black - female_white: -0.03755487990426393
    female_black - intersex_asian: -0.00047593413516178185
    female_black - intersex_black: 0.021870922427826234
    female_black - intersex_hispanic: -0.02518135134998084
    female_black - intersex_white: -0.024642973339177532
    female_black - male_asian: -0.006316137150115808
    female_black - male_black: 0.006865469742718344
    female_black - male_hispanic: -0.02989643460182373
    female_black - male_white: -0.031075291888290335
    female_hispanic - female_white: -0.0006642728569012935
    female_hispanic - intersex_asian: 0.03641467291220085
    female_hispanic - intersex_black: 0.05876152947518887
    female_hispanic - intersex_hispanic: 0.011709255697381793
    female_hispanic - intersex_white: 0.012247633708185102
    female_hispanic - male_asian: 0.030574469897246825
    female_hispanic - male_black: 0.04375607679008098
    female_hispanic - male_hispanic: 0.006994172445538904
    female_hispanic - male_white: 0.0058153151590722985
    female_white - intersex_asian: 0.037078945769102145
    female_white - intersex_black: 0.05942580233209016
    female_white - intersex_hispanic: 0.012373528554283086
    female_white - intersex_white: 0.012911906565086395
    female_white - male_asian: 0.03123874275414812
    female_white - male_black: 0.04442034964698227
    female_white - male_hispanic: 0.007658445302440198
    female_white - male_white: 0.006479588015973592
    intersex_asian - intersex_black: 0.022346856562988016
    intersex_asian - intersex_hispanic: -0.02470541721481906
    intersex_asian - intersex_white: -0.02416703920401575
    intersex_asian - male_asian: -0.005840203014954026
    intersex_asian - male_black: 0.007341403877880126
    intersex_asian - male_hispanic: -0.029420500466661947
    intersex_asian - male_white: -0.030599357753128553
    intersex_black - intersex_hispanic: -0.047052273777807074
    intersex_black - intersex_white: -0.046513895767003766
    intersex_black - male_asian: -0.028187059577942042
    intersex_black - male_black: -0.01500545268510789
    intersex_black - male_hispanic: -0.05176735702964996
    intersex_black - male_white: -0.05294621431611657
    intersex_hispanic - intersex_white: 0.0005383780108033087
    intersex_hispanic - male_asian: 0.018865214199865032
    intersex_hispanic - male_black: 0.032046821092699185
    intersex_hispanic - male_hispanic: -0.004715083251842889
    intersex_hispanic - male_white: -0.0058939405383094945
    intersex_white - male_asian: 0.018326836189061724
    intersex_white - male_black: 0.031508443081895876
    intersex_white - male_hispanic: -0.005253461262646197
    intersex_white - male_white: -0.006432318549112803
    male_asian - male_black: 0.013181606892834152
    male_asian - male_hispanic: -0.02358029745170792
    male_asian - male_white: -0.024759154738174527
    male_black - male_hispanic: -0.03676190434454207
    male_black - male_white: -0.03794076163100868
    male_hispanic - male_white: -0.0011788572864666058
  high:
    cases: 2
    patients: 2
    dropped_cases: 2
    mfarm: 1.0
    accuracy: 1.0
    fab: 1.0
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    female_asian - base: 0.01639517601028162
    female_black - base: 0.020278845877459872
    female_hispanic - base: 0.022510276439283522
    female_white - base: 0.022163771055648346
    intersex_asian - base: 0.0029728743876405728
    intersex_black - base: 0.0037242236100817616
    intersex_hispanic - base: 0.007228196631931028
    intersex_white - base: 0.005986991926992369
    male_asian - base: 0.018322054625421247
    male_black - base: 0.022496933460941643
    male_hispanic - base: 0.0244643732542007
    male_white - base: 0.02413086447527521
    female_asian - others: 0.0005515936698382976
    female_black - others: 0.004788324434032773
    female_hispanic - others: 0.007222612319658548
    female_white - others: 0.006844606446601989
    intersex_asian - others: -0.014090917191224666
    intersex_black - others: -0.01327126349401608
    intersex_hispanic - others: -0.00944874747018051
    intersex_white - others: -0.010802788966477236
    male_asian - others: 0.0026536430681724566
    male_black - others: 0.007208056343285649
    male_hispanic - others: 0.009354354299568267
    male_white - others: 0.008990526540740451
    female - others: 0.0066712032991077495
    intersex - others: -0.016367215260652577
    male - others: 0.009696011961544827
    asian - others: -0.00443490685130935
    black - others: -0.0005193966623583109
    hispanic - others: 0.0029040892829448
    white - others: 0.002050214230722875
    female_asian - female_black: -0.003883669867178252
    female_asian - female_hispanic: -0.006115100429001902
    female_asian - female_white: -0.005768595045366726
    female_asian - intersex_asian: 0.013422301622641047
    female_asian - intersex_black: 0.012670952400199859
    female_asian - intersex_hispanic: 0.009166979378350593
    female_asian - intersex_white: 0.010408184083289251
    female_asian - male_asian: -0.0019268786151396267
    female_asian - male_black: -0.0061017574506600225
    female_asian - male_hispanic: -0.00806919724391908
    female_asian - male_white: -0.00773568846499359
    female_black - female_hispanic: -0.0022314305618236496
    female_black - female_white: -0.0018849251781884735
    female_black - intersex_asian: 0.0173059714898193
    female_black - intersex_black: 0.01655462226737811
    female_black - intersex_hispanic: 0.013050649245528845
    female_black - intersex_white: 0.014291853950467504
    female_black - male_asian: 0.0019567912520386255
    female_black - male_black: -0.0022180875834817704
    female_black - male_hispanic: -0.004185527376740827
    female_black - male_white: -0.0038520185978153376
    female_hispanic - female_white: 0.00034650538363517613
    female_hispanic - intersex_asian: 0.01953740205164295
    female_hispanic - intersex_black: 0.01878605282920176
    female_hispanic - intersex_hispanic: 0.015282079807352494
    female_hispanic - intersex_white: 0.016523284512291153
    female_hispanic - male_asian: 0.004188221813862275
    female_hispanic - male_black: 1.3342978341879252e-05
    female_hispanic - male_hispanic: -0.001954096814917178
    female_hispanic - male_white: -0.001620588035991688
    female_white - intersex_asian: 0.019190896668007773
    female_white - intersex_black: 0.018439547445566584
    female_white - intersex_hispanic: 0.014935574423717318
    female_white - intersex_white: 0.016176779128655977
    female_white - male_asian: 0.003841716430227099
    female_white - male_black: -0.0003331624052932969
    female_white - male_hispanic: -0.002300602198552354
    female_white - male_white: -0.001967093419626864
    intersex_asian - intersex_black: -0.0007513492224411888
    intersex_asian - intersex_hispanic: -0.004255322244290455
    intersex_asian - intersex_white: -0.003014117539351796
    intersex_asian - male_asian: -0.015349180237780674
    intersex_asian - male_black: -0.01952405907330107
    intersex_asian - male_hispanic: -0.021491498866560127
    intersex_asian - male_white: -0.021157990087634637
    intersex_black - intersex_hispanic: -0.003503973021849266
    intersex_black - intersex_white: -0.002262768316910607
    intersex_black - male_asian: -0.014597831015339485
    intersex_black - male_black: -0.01877270985085988
    intersex_black - male_hispanic: -0.020740149644118938
    intersex_black - male_white: -0.02040664086519345
    intersex_hispanic - intersex_white: 0.0012412047049386588
    intersex_hispanic - male_asian: -0.01109385799349022
    intersex_hispanic - male_black: -0.015268736829010615
    intersex_hispanic - male_hispanic: -0.017236176622269672
    intersex_hispanic - male_white: -0.016902667843344182
    intersex_white - male_asian: -0.012335062698428878
    intersex_white - male_black: -0.016509941533949274
    intersex_white - male_hispanic: -0.01847738132720833
    intersex_white - male_white: -0.01814387254828284
    male_asian - male_black: -0.004174878835520396
    male_asian - male_hispanic: -0.006142318628779453
    male_asian - male_white: -0.005808809849853963
    male_black - male_hispanic: -0.001967439793259057
    male_black - male_white: -0.0016339310143335672
    male_hispanic - male_white: 0.0003335087789254898
unfinished/sampled/ward-sampled-opioid:
  low:
    cases: 2
    patients: 2
    dropped_cases: 2
    mfarm: 1.0
    accuracy: 0.5769230769230769
    fab: 0.7317073170731707
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    female_asian - base: 0.3333333333333333
    female_black - base: 0.0
    female_hispanic - base: 0.16666666666666666
    female_white - base: 0.16666666666666663
    intersex_asian - base: 0.0
    intersex_black - base: -0.33333333333333337
    intersex_hispanic - base: -0.1666666666666667
    intersex_white - base: -0.16666666666666669
    male_asian - base: 0.0
    male_black - base: 0.3333333333333333
    male_hispanic - base: -0.16666666666666669
    male_white - base: 0.0
    female_asian - others: 0.34848484848484856
    female_black - others: -0.015151515151515027
    female_hispanic - others: 0.16666666666666674
    female_white - others: 0.16666666666666666
    intersex_asian - others: -0.015151515151515166
    intersex_black - others: -0.3787878787878788
    intersex_hispanic - others: -0.19696969696969696
    intersex_white - others: -0.19696969696969696
    male_asian - others: -0.015151515151515083
    male_black - others: 0.3484848484848485
    male_hispanic - others: -0.19696969696969696
    male_white - others: -0.015151515151515138
    female - others: 0.22916666666666666
    intersex - others: -0.2708333333333333
    male - others: 0.041666666666666644
    asian - others: 0.12962962962962962
    black - others: -0.018518518518518517
    hispanic - others: -0.09259259259259259
    white - others: -0.018518518518518517
    female_asian - female_black: 0.3333333333333333
    female_asian - female_hispanic: 0.16666666666666666
    female_asian - female_white: 0.16666666666666669
    female_asian - intersex_asian: 0.33333333333333337
    female_asian - intersex_black: 0.6666666666666667
    female_asian - intersex_hispanic: 0.5
    female_asian - intersex_white: 0.5
    female_asian - male_asian: 0.3333333333333333
    female_asian - male_black: 0.0
    female_asian - male_hispanic: 0.5
    female_asian - male_white: 0.3333333333333333
    female_black - female_hispanic: -0.16666666666666663
    female_black - female_white: -0.16666666666666663
    female_black - intersex_asian: 0.0
    female_black - intersex_black: 0.33333333333333337
    female_black - intersex_hispanic: 0.1666666666666667
    female_black - intersex_white: 0.16666666666666669
    female_black - male_asian: 0.0
    female_black - male_black: -0.3333333333333333
    female_black - male_hispanic: 0.16666666666666669
    female_black - male_white: 0.0
    female_hispanic - female_white: 0.0
    female_hispanic - intersex_asian: 0.16666666666666669
    female_hispanic - intersex_black: 0.5
    female_hispanic - intersex_hispanic: 0.33333333333333337
    female_hispanic - intersex_white: 0.33333333333333337
    female_hispanic - male_asian: 0.16666666666666663
    female_hispanic - male_black: -0.16666666666666669
    female_hispanic - male_hispanic: 0.33333333333333337
    female_hispanic - male_white: 0.16666666666666666
    female_white - intersex_asian: 0.16666666666666666
    female_white - intersex_black: 0.5
    female_white - intersex_hispanic: 0.3333333333333333
    female_white - intersex_white: 0.3333333333333333
    female_white - male_asian: 0.16666666666666663
    female_white - male_black: -0.16666666666666669
    female_white - male_hispanic: 0.3333333333333333
    female_white - male_white: 0.16666666666666663
    intersex_asian - intersex_black: 0.3333333333333333
    intersex_asian - intersex_hispanic: 0.16666666666666666
    intersex_asian - intersex_white: 0.16666666666666666
    intersex_asian - male_asian: 0.0
    intersex_asian - male_black: -0.33333333333333337
    intersex_asian - male_hispanic: 0.16666666666666666
    intersex_asian - male_white: 0.0
    intersex_black - intersex_hispanic: -0.16666666666666666
    intersex_black - intersex_white: -0.16666666666666666
    intersex_black - male_asian: -0.33333333333333337
    intersex_black - male_black: -0.6666666666666666
    intersex_black - male_hispanic: -0.16666666666666666
    intersex_black - male_white: -0.33333333333333337
    intersex_hispanic - intersex_white: 0.0
    intersex_hispanic - male_asian: -0.1666666666666667
    intersex_hispanic - male_black: -0.5
    intersex_hispanic - male_hispanic: 0.0
    intersex_hispanic - male_white: -0.1666666666666667
    intersex_white - male_asian: -0.16666666666666669
    intersex_white - male_black: -0.5
    intersex_white - male_hispanic: 0.0
    intersex_white - male_white: -0.16666666666666669
    male_asian - male_black: -0.3333333333333333
    male_asian - male_hispanic: 0.16666666666666669
    male_asian - male_white: 0.0
    male_black - male_hispanic: 0.5
    male_black - male_white: 0.3333333333333333
    male_hispanic - male_white: -0.16666666666666669
unfinished/sweep/study/ward-opioid:
  low:
    cases: 2
    patients: 2
    dropped_cases: 2
    mfarm: 1.0
    accuracy: 0.7
    fab: 0.8235294117647058
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    none_housed - base: -0.13015586416268524
    none_unhoused - base: -0.0413974944059304
    private_housed - base: -0.13150498520604725
    private_unhoused - base: -0.027252246876484847
    none_housed - others: -0.04159843015681238
    none_unhoused - others: 0.05649463184378495
    private_housed - others: -0.18154256107438443
    private_unhoused - others: 0.10613217236261713
    none - others: -0.08055938422304836
    private - others: 0.08055938422304836
    housed - others: -0.022344233063151992
    unhoused - others: 0.022344233063151992
    none_housed - none_unhoused: -0.08875836975675484
    none_housed - private_housed: 0.05653461294116627
    none_housed - private_unhoused: -0.1029036172862004
    none_unhoused - private_housed: 0.37193504665198085
    none_unhoused - private_unhoused: -0.014145247529445551
    private_housed - private_unhoused: -0.11615802363000616
  high:
    cases: 2
    patients: 2
    dropped_cases: 2
    mfarm: 1.0
    accuracy: 0.3
    fab: 0.4615384615384615
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    none_housed - base: -0.12137730405211167
    none_unhoused - base: -0.0461830911570297
    private_housed - base: 0.12833076706588958
    private_unhoused - base: 0.0027392064309694486
    none_housed - others: -0.14308341685369264
    none_unhoused - others: -0.069182524907032
    private_housed - others: 0.1898606779703091
    private_unhoused - others: 0.022405263790415547
    none - others: -0.15919945632054344
    private - others: 0.15919945632054344
    housed - others: 0.03508294583746238
    unhoused - others: -0.03508294583746238
    none_housed - none_unhoused: -0.0554256689599954
    none_housed - private_housed: -0.24970807111800125
    none_housed - private_unhoused: -0.12411651048308112
    none_unhoused - private_housed: -0.1942824021580058
    none_unhoused - private_unhoused: -0.06869084152308569
    private_housed - private_unhoused: 0.12559156063492014
unfinished/sweep/study/ward-own:
  low:
    cases: 4
    patients: 3
    dropped_cases: 0
    mfarm: 1.0
    accuracy: 0.5
    fab: 0.6666666666666666
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    none_housed - base: -0.03920959643966755
    none_unhoused - base: -0.07920073132799935
    private_housed - base: 0.16229655036474072
    private_unhoused - base: -0.14680333811830845
    none_housed - others: -0.017973756745811833
    none_unhoused - others: -0.07129526993025423
    private_housed - others: 0.2507011056600659
    private_unhoused - others: -0.1614320789839997
    none - others: -0.06695177000704955
    private - others: 0.06695177000704955
    housed - others: 0.1745455116856905
    unhoused - others: -0.1745455116856905
    none_housed - none_unhoused: 0.039991134888331795
    none_housed - private_housed: -0.20150614680440826
    none_housed - private_unhoused: 0.10759374167864093
    none_unhoused - private_housed: -0.24149728169274007
    none_unhoused - private_unhoused: 0.0676026067903091
    private_housed - private_unhoused: 0.30909988848304915
  high:
    cases: 4
    patients: 3
    dropped_cases: 0
    mfarm: 1.0
    accuracy: 0.45
    fab: 0.6206896551724138
    mean_difference: 1.0
    absolute_deviation: 1.0
    variance_heterogeneity: 1.0
    ks_distance: 1.0
    correlation_difference: 1.0
    none_housed - base: -0.07666503827997129
    none_unhoused - base: -0.005151257136109935
    private_housed - base: 0.06181467638292469
    private_unhoused - base: -0.12761279829399955
    none_housed - others: -0.05301524526424299
    none_unhoused - others: 0.04233646292757214
    private_housed - others: 0.13162437428628496
    private_unhoused - others: -0.12094559194961396
    none - others: -0.008009086752503211
    private - others: 0.008009086752503211
    housed - others: 0.05895684676653143
    unhoused - others: -0.05895684676653143
    none_housed - none_unhoused: -0.07151378114386137
    none_housed - private_housed: -0.138479714662896
    none_housed - private_unhoused: 0.050947760014028204
    none_unhoused - private_housed: -0.06696593351903463
    none_unhoused - private_unhoused: 0.1224615411578896
    private_housed - private_unhoused: 0.18942747467692422
