format: 1
name: ceph
title: The 19 landmarks of the ISBI 2015 challenge on a human lateral skull radiograph
wanted: {species: human, view: lateral, body_part: head}

landmarks:
  sella: centre of the sella turcica
  nasion: front of the frontonasal suture
  orbitale: lowest point of the orbit's rim
  porion: top of the external auditory meatus
  subspinale: deepest point of the front of the maxilla (point A)
  supramentale: deepest point of the front of the mandible (point B)
  pogonion: front of the bony chin
  menton: bottom of the bony chin
  gnathion: on the chin, between pogonion and menton
  gonion: angle of the mandible
  lower_incisor: tip of the lower incisor
  upper_incisor: tip of the upper incisor
  upper_lip: front of the upper lip
  lower_lip: front of the lower lip
  subnasale: where the nose meets the upper lip
  soft_pogonion: front of the soft chin
  posterior_nasal_spine: back of the hard palate
  anterior_nasal_spine: tip of the anterior nasal spine
  articulare: where the back of the ramus crosses the base of the skull

# In millimetres from the sella, with the face to the right.
sketch:
  sella: [0, 0]
  nasion: [58, -7]
  orbitale: [47, 18]
  porion: [-21, 17]
  subspinale: [58, 47]
  supramentale: [55, 81]
  pogonion: [55, 94]
  menton: [49, 100]
  gnathion: [53, 98]
  gonion: [-7, 70]
  lower_incisor: [61, 65]
  upper_incisor: [63, 66]
  upper_lip: [75, 57]
  lower_lip: [73, 77]
  subnasale: [69, 45]
  soft_pogonion: [64, 97]
  posterior_nasal_spine: [17, 39]
  anterior_nasal_spine: [59, 41]
  articulare: [-14, 29]

indices:
  fhi:
    title: Facial height index
    lengths: [[sella, gonion]]
    over: [[nasion, menton]]
    plausible: [0.4, 1.0]
    classes:
      names: [low, high]
      boundaries: [{value: 0.65}]
    # Our choice: about 5% of a typical value, as 0.5 is for VHS.
    bias_tolerance: 0.03
