format: 1
extends: vhs
name: vlas
title: Vertebral heart score and vertebral left atrial size on a lateral radiograph of a dog

landmarks:
  left_atrium: where the back of the left atrium meets the top of the caudal vena cava

sketch:
  left_atrium: [41, 24]

indices:
  vlas:
    title: VLAS
    scale: 6
    lengths: [[carina, left_atrium]]
    over: [[t4_cranial, t9_caudal]]
    plausible: [0.5, 6]
