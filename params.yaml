# A study's settings. Every run checks them first, and redoes only what a change affects.

# What is measured: vhs, vlas, ceph, ctr, or the path of a protocol file.
protocol: vhs

# For dogs, models start from the starter that comes with Corvet, and count vertebrae with it.
starter: null # or the folder of one that you have built

ingest:
  # Share of patients set aside for testing when they first arrive, unless `add --split` or
  # DogHeart's folders say where they go. A change moves no patient who is already here.
  test_share: 0.2
  blank_text: true # Remove text that is burnt into a film.
  # DICOM tags that your machines fill in wrongly: modality, species, view, body_part or patient.
  ignore_tags: []
  # The same for one site. This file is shared, so give a site's pseudonym to keep its name private:
  #   ignore_tags_at: {north: [view]}
  ignore_tags_at: {}
  side: right # The lateral that stands for a visit which has both: right or left.
  require_side: false # true sets aside every film that is known to be of the other side.

readers:
  # Readers to leave out of the labels and the audit, each with the reason:
  #   exclude: {ana: counted seven vertebrae}
  exclude: {}
  # Dispute a read whose line clearly spans too few or too many vertebrae, until someone corrects or
  # confirms it. Set it to false to keep a published benchmark's labels as they are.
  check_counts: true

review: # the app's study design
  double_share: 0.2 # of images, read blind by two readers; never fewer than gate.min_images
  repeat_share: 0.25 # of a reader's blind reads, which they are given again
  repeat_after_days: 14 # so that they do not remember

echo:
  max_days: 30 # between an echocardiography and the radiograph that it is tied to

# The model that proposes points for unread images. It takes any key of `train`.
prelabel:
  preset: few_shot # or resnet50, Li & Zhang's pre-labeller
  seed: 0
  device: auto

# And the one that proposes outlines. It takes any key of `train_regions`.
prelabel_regions:
  preset: few_shot_masks
  seed: 0
  device: auto

agreement:
  # After a failed audit, agree on the method and start a new round. Only later reads are judged:
  #   rounds: [{after_read: 120, reason: agreed where the apex lies}]
  rounds: []

gate:
  min_labels: 20 # labelled images, not counting test ones, before training starts
  min_icc: 0.75 # the audit fails with an ICC(A,1) under this, and passes with a lower bound over it
  min_images: 30 # images read blind by two readers, for the audit to pass

split:
  # Share of the labelled patients outside the test set that validate: 10% of all, by default.
  # None are drawn when validation patients are given.
  validation_share: 0.125

train:
  preset: heatmap # or rvt, Li & Zhang's model
  seed: 0
  device: auto # auto takes a GPU when there is one; or cpu, or cuda
  processes: 1 # that share each batch on this machine; one a GPU
  # null takes the preset's value. docs/training.md lists those, and a few more keys.
  encoder: null # a timm model
  pretrained: null
  size: null # pixels a side that the network sees; a multiple of 32
  batch: null
  epochs: null # passes over the training images
  min_steps: null # a small study trains for at least this many batches
  learning_rate: null
  patience: null # stop after this many epochs with no better validation loss; 0 never stops
  self_training: null # rounds of learning from its own points on unread images
  # For heatmap:
  from_starter: null # false starts from an encoder that has seen no radiograph
  zoom: null # steps of the zoomed-in network, for each step of the first; 0 leaves it out
  frozen: null # the encoder is a vision transformer that does not learn
  # For rvt:
  fusion: null # the block that is fused with the first: 2, 3 or 4; 0 for any other encoder
  orthogonal: null
  loss: null # both, mse, ce, or classes for a plain classifier

# The model of regions, trained once the study has enough outlines. It takes the keys of `train`.
train_regions:
  preset: masks # or attention_unet, Jeong & Sung's model
  seed: 0
  device: auto

evaluate:
  interval_level: 0.9 # share of predictions whose interval should hold the readers' value
  rule_out_sensitivity: 0.9 # that a rule-out cutoff keeps, on the patients who fit it
  rule_in_specificity: 0.9 # and a rule-in cutoff
  overlays: 6 # worst cases shown in the report, and as many typical ones

register:
  name: corvet # of the MLflow experiment and model; on a shared server, one name a study

# What only a person can say, for the model card and the data sheet. null shows as unanswered.
card:
  owner: null # who is responsible, and how to reach them
  intended_use: null
  known_limits: null
  readers: null # who they are, and their training
  collection: null # where, when and how the films were taken and chosen
  consent: null # and ethical approval
  funding: null
  sharing: null # who may have the data, and on what terms

promote:
  # The limit on the mean absolute error on test, as {vhs: 0.4}. Else the protocol's bias tolerance.
  max_index_error: {}
  # These three are shares of that limit.
  max_bias: 0.5
  max_subgroup_error: 1.5
  champion_margin: 0.1 # by which the error may turn out to be above the champion's
  min_coverage: 0.8 # of test images, on which the interval holds the readers' value
  max_refusal_rate: 0.1
  min_patients: 10 # in the test set, and for a subgroup to be judged
  automatic: false # a scheduled run promotes a candidate that passes every check

schedule:
  retries: 3 # of a stage that fails for a passing reason, such as a server that does not answer
  retry_seconds: 60 # before the first; each later wait is twice as long
  notify: null # a Prefect notification block, such as slack-webhook/lab
