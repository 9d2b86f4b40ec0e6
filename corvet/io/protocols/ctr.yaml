format: 1
name: ctr
title: Cardiothoracic ratio on a human frontal chest radiograph
wanted: {species: human, view: frontal, body_part: thorax}

# Left and right are the patient's.
regions:
  heart: the cardiac silhouette
  left_lung: the left lung field
  right_lung: the right lung field

# The x, y and diameter of the circle around each region, on a film of 512 pixels.
region_sketch:
  heart: [302, 300, 226]
  left_lung: [387, 223, 339]
  right_lung: [140, 225, 343]

upright: {regions: [left_lung, right_lung], lie: side_by_side}

measurements:
  heart_width: {title: Heart width, kind: width, of: [heart]}
  chest_width: {title: Chest width, kind: width, of: [left_lung, right_lung]}

indices:
  ctr:
    title: CTR
    powers: {heart_width: 1, chest_width: -1}
    plausible: [0.25, 0.9]
    classes:
      names: [normal, enlarged]
      boundaries: [{value: 0.5}]
    # Our choice: about 5% of a typical value, as 0.5 is for VHS.
    bias_tolerance: 0.025
