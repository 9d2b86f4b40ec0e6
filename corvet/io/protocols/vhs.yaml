format: 1
name: vhs
title: Vertebral heart score on a lateral thoracic radiograph of a dog
wanted: {species: dog, view: lateral, body_part: thorax}
starter: true

# In DogHeart's order, A to F.
landmarks:
  carina: ventral border of the carina
  apex: apex of the heart
  short_cranial: cranial end of the heart's widest span, square to the long axis
  short_caudal: caudal end of that span
  t4_cranial: front of the fourth thoracic vertebra
  t9_caudal: back of the ninth thoracic vertebra

axes:
  long_axis: [carina, apex]
  short_axis: [short_cranial, short_caudal]
  vertebrae: [t4_cranial, t9_caudal]

spine:
  line: [t4_cranial, t9_caudal]
  vertebrae: [T4, T5, T6, T7, T8, T9]
  first: t4

# In tenths of a vertebra, with the head to the left.
sketch:
  carina: [20, 20]
  apex: [43, 68]
  short_cranial: [8, 48]
  short_caudal: [48, 29]
  t4_cranial: [0, 0]
  t9_caudal: [60, 0]

regions:
  heart: the cardiac silhouette
  t4: the body of the fourth thoracic vertebra

upright: {regions: [t4, heart], lie: one_above_the_other}

measurements:
  A: {title: Heart area, kind: area, of: [heart]}
  L: {title: Heart height, kind: height, of: [heart]}
  T: {title: T4 length, kind: length, of: [t4]}

constraints:
  - {kind: right_angle, line: [short_cranial, short_caudal], to: [carina, apex], widest_of: heart}
  - {kind: same_direction, line: [short_cranial, short_caudal], to: [t4_cranial, t9_caudal]}

indices:
  vhs:
    title: VHS
    scale: 6
    lengths: [[carina, apex], [short_cranial, short_caudal]]
    over: [[t4_cranial, t9_caudal]]
    ticks: [T4, T5, T6, T7, T8, T9]
    plausible: [5, 20]
    # Li & Zhang's benchmark classes. A quarter of healthy dogs are "large": never a finding.
    classes:
      names: [small, normal, large]
      boundaries: [{value: 8.2, inclusive: true}, {value: 10}]
    clinical_cutoffs:
      - {name: with_echo_findings, value: 10.5, source: ACVIM 2019}
      - {name: without_echo, value: 11.5, inclusive: true, source: ACVIM 2019}
    references:
      cavalier king charles spaniel: {mean: 10.08, sd: 0.56, n: 30, source: PMC9299495}
      norwich terrier: {mean: 10.6, sd: 0.6, n: 61, source: "Vet Radiol Ultrasound 2020;61:10"}
      pug: {mean: 11.25, sd: 0.62, n: 32, source: "doi:10.1371/journal.pone.0274085"}
      whippet: {mean: 11.3, sd: 0.5, n: 44, source: Vet Radiol Ultrasound 2005}
    bias_tolerance: 0.5
    dispute_tolerance: 1.0
  # Our form of Jeong & Sung's index, which has no unit.
  ahvi3:
    title: aHVI3
    powers: {A: 1, L: 1, T: -3}
    plausible: [30, 900]
    # Our choice: VHS's tolerances are 5% and 10% of a length, so 15% and 30% of a typical volume.
    bias_tolerance: 25
    dispute_tolerance: 50
  # As they define it, in square pixels of their crop. It changes with how the film is framed.
  ahvi:
    title: aHVI
    powers: {A: 1, L: 1, T: -1}
    crop: 512
    plausible: [100, 3000000]

# Echocardiography is positive where each value is at least this (ACVIM 2019).
endpoints:
  both: {la_ao: 1.6, lviddn: 1.7}
  atrial: {la_ao: 1.6}
  ventricular: {lviddn: 1.7}
