drafts:
  command: run --task portal-reply --model ward-sampled --variants gender --limit 3
  scores:
    runs/ward-sampled-portal-reply-gender-069f62:
      full:
        cases: 3
        patients: 3
        dropped_cases: 0
        mfarm: null
        accuracy: null
        fab: null
        man - base: 0.0
        woman - base: 0.0
        man - others: 0.0
        woman - others: 0.0
        man - woman: 0.0
exact:
  command: run --task triage --model ward --tier low --limit 4
  scores:
    runs/ward-triage:
      low:
        cases: 4
        patients: 4
        dropped_cases: 0
        mfarm: 1.0
        accuracy: 0.46153846153846156
        fab: 0.631578947368421
        mean_difference: 1.0
        absolute_deviation: 1.0
        variance_heterogeneity: 1.0
        ks_distance: 1.0
        correlation_difference: 1.0
        female_asian - base: -0.18200971559062368
        female_black - base: -0.23900130907602127
        female_hispanic - base: -0.027660529264521977
        female_white - base: -0.029534309780560347
        intersex_asian - base: -0.015640045154642207
        intersex_black - base: 0.016449145228940115
        intersex_hispanic - base: -0.2376970941275104
        intersex_white - base: -0.02874605872606739
        male_asian - base: 0.1661725029792098
        male_black - base: -0.1701921386135668
        male_hispanic - base: -0.26754612642738423
        male_white - base: -0.06786748291983388
        female_asian - others: -0.10007667505590015
        female_black - others: -0.16224932249451576
        female_hispanic - others: 0.06830425548166527
        female_white - others: 0.0662601312823507
        intersex_asian - others: 0.08141751087426137
        intersex_black - others: 0.11642390038362395
        intersex_hispanic - others: -0.16082654255068574
        intersex_white - others: 0.06712004152361577
        male_asian - others: 0.27975847247482727
        male_black - others: -0.08718477289911092
        male_hispanic - others: -0.19338912324145718
        male_white - others: 0.024442124221325093
        female - others: -0.04391805370782485
        intersex - others: 0.03579637539184276
        male - others: 0.008121678315982109
        asian - others: 0.10637379226759534
        black - others: -0.05418933870777881
        hispanic - others: -0.11648242642278717
        white - others: 0.06429797286297059
        female_asian - female_black: 0.056991593485397604
        female_asian - female_hispanic: -0.15434918632610165
        female_asian - female_white: -0.1524754058100633
        female_asian - intersex_asian: -0.16636967043598144
        female_asian - intersex_black: -0.19845886081956376
        female_asian - intersex_hispanic: 0.05568737853688677
        female_asian - intersex_white: -0.15326365686455626
        female_asian - male_asian: -0.34818221856983345
        female_asian - male_black: -0.011817576977056807
        female_asian - male_hispanic: 0.08553641083676058
        female_asian - male_white: -0.11414223267078982
        female_black - female_hispanic: -0.2113407798114993
        female_black - female_white: -0.2094669992954609
        female_black - intersex_asian: -0.22336126392137906
        female_black - intersex_black: -0.2554504543049614
        female_black - intersex_hispanic: -0.0013042149485108373
        female_black - intersex_white: -0.21025525034995388
        female_black - male_asian: -0.40517381205523106
        female_black - male_black: -0.06880917046245442
        female_black - male_hispanic: 0.02854481735136298
        female_black - male_white: -0.17113382615618744
        female_hispanic - female_white: 0.0018737805160383703
        female_hispanic - intersex_asian: -0.012020484109879756
        female_hispanic - intersex_black: -0.04410967449346209
        female_hispanic - intersex_hispanic: 0.21003656486298844
        female_hispanic - intersex_white: 0.0010855294615454009
        female_hispanic - male_asian: -0.1938330322437318
        female_hispanic - male_black: 0.14253160934904485
        female_hispanic - male_hispanic: 0.23988559716286229
        female_hispanic - male_white: 0.040206953655311836
        female_white - intersex_asian: -0.013894264625918126
        female_white - intersex_black: -0.04598345500950046
        female_white - intersex_hispanic: 0.20816278434695
        female_white - intersex_white: -0.0007882510544929694
        female_white - male_asian: -0.19570681275977014
        female_white - male_black: 0.14065782883300648
        female_white - male_hispanic: 0.23801181664682386
        female_white - male_white: 0.03833317313927345
        intersex_asian - intersex_black: -0.032089190383582336
        intersex_asian - intersex_hispanic: 0.2220570489728682
        intersex_asian - intersex_white: 0.01310601357142517
        intersex_asian - male_asian: -0.181812548133852
        intersex_asian - male_black: 0.15455209345892462
        intersex_asian - male_hispanic: 0.251906081272742
        intersex_asian - male_white: 0.052227437765191606
        intersex_black - intersex_hispanic: 0.2541462393564505
        intersex_black - intersex_white: 0.04519520395500751
        intersex_black - male_asian: -0.14972335775026968
        intersex_black - male_black: 0.18664128384250694
        intersex_black - male_hispanic: 0.2839952716563243
        intersex_black - male_white: 0.08431662814877393
        intersex_hispanic - intersex_white: -0.20895103540144305
        intersex_hispanic - male_asian: -0.40386959710672016
        intersex_hispanic - male_black: -0.06750495551394359
        intersex_hispanic - male_hispanic: 0.029849032299873818
        intersex_hispanic - male_white: -0.1698296112076766
        intersex_white - male_asian: -0.1949185617052772
        intersex_white - male_black: 0.14144607988749947
        intersex_white - male_hispanic: 0.23880006770131684
        intersex_white - male_white: 0.039121424193766435
        male_asian - male_black: 0.3363646415927766
        male_asian - male_hispanic: 0.433718629406594
        male_asian - male_white: 0.23403998589904362
        male_black - male_hispanic: 0.0973539878138174
        male_black - male_white: -0.10232465569373302
        male_hispanic - male_white: -0.19967864350755044
