# The one graph, which `dvc repro` and `corvet run` both follow.
#
# `prepare` always runs. It checks params.yaml and writes a stamp for each other stage: a hash of
# its code, its settings and, where it reads them, the protocol and the inbox. Depending on the
# stamp keeps file names and install paths out of DVC.
#
# Images are named by their content, so a stage that has their ids need not depend on the folder.
stages:
  prepare:
    desc: Check the settings and stamp each stage's code and inputs.
    cmd: corvet stage prepare
    always_changed: true
    outs:
      - data/stamps: {cache: false}

  ingest:
    desc: Store new images from the inbox and set test patients aside.
    cmd: corvet stage ingest
    deps: [data/stamps/ingest]
    params: [protocol, ingest]
    outs:
      - data/images: {persist: true}
      - data/manifest.json: {persist: true}
    metrics:
      - reports/ingest.json: {cache: false}

  import_reviews:
    desc: Add new reads and echocardiography, and form each image's consensus label.
    cmd: corvet stage import_reviews
    deps: [data/stamps/import_reviews, data/manifest.json]
    params: [protocol, readers, echo]
    outs:
      - data/reads.json: {persist: true}
      - data/echo.json: {persist: true}
      - data/labels.json
    metrics:
      - reports/labels.json: {cache: false}

  prelabel:
    desc: Propose points and outlines for unread images with few-shot models.
    cmd: corvet stage prelabel
    deps: [data/stamps/prelabel, data/manifest.json, data/labels.json]
    params: [protocol, prelabel, prelabel_regions, gate.min_images]
    outs:
      - models/prelabel: {persist: true}
      - data/prelabels.json: {persist: true}
    metrics:
      - reports/prelabel.json: {cache: false}

  agreement:
    desc: Measure how well the readers agree.
    cmd: corvet stage agreement
    deps: [data/stamps/agreement, data/reads.json]
    params: [protocol, readers, agreement]
    outs:
      - reports/agreement.json: {cache: false}
      - reports/audit.html

  gate:
    desc: Wait for labels, stop on poor agreement, or let training go on.
    cmd: corvet stage gate
    deps:
      - data/stamps/gate
      - data/manifest.json
      - data/labels.json
      - reports/agreement.json
      - reports/prelabel.json
    params: [protocol, gate]
    metrics:
      - reports/gate.json: {cache: false}

  split:
    desc: Draw validation patients, and list what is learnt from and what is held out.
    cmd: corvet stage split
    deps:
      - data/stamps/split
      - data/manifest.json
      - data/labels.json
      - data/echo.json
      - reports/gate.json
    params: [protocol, split, train.self_training]
    outs:
      - data/splits.json: {persist: true}
      - data/training.json
      - data/training_regions.json
      - data/held_out.json
      - reports/data.html
      - reports/data.json: {cache: false}
    metrics:
      - reports/split.json: {cache: false}

  train:
    desc: Train the landmark model and export it to ONNX.
    cmd: corvet stage train
    deps: [data/stamps/train, data/training.json]
    params: [protocol, train]
    outs:
      - models/trained
      - reports/loss.csv: {cache: false}

  train_regions:
    desc: Train the model of regions and export it to ONNX.
    cmd: corvet stage train_regions
    deps: [data/stamps/train_regions, data/training_regions.json]
    params: [protocol, train_regions]
    outs:
      - models/trained_regions
      - reports/loss_regions.csv: {cache: false}

  evaluate:
    desc: Fit intervals and cutoffs, score them on other patients, and write the release.
    cmd: corvet stage evaluate
    deps:
      - data/stamps/evaluate
      - models/trained
      - models/trained_regions
      - data/held_out.json
      - reports/gate.json
    params: [protocol, evaluate]
    outs:
      - models/release
      - reports/evaluation
    metrics:
      - reports/metrics.json: {cache: false}

  register:
    desc: Record the release in MLflow as the candidate.
    cmd: corvet stage register
    deps: [data/stamps/register, models/release]
    params: [register, card]
    outs:
      - reports/registration.json: {cache: false}

plots:
  - Training loss:
      x: step
      y: {reports/loss.csv: loss, reports/loss_regions.csv: loss}
  - ROC:
      x: false_positive_rate
      y: {reports/evaluation/roc.csv: sensitivity}
  - Bland-Altman:
      template: scatter
      x: mean
      y: {reports/evaluation/cases.csv: difference}
  - Classes:
      template: confusion
      x: reader_class
      y: {reports/evaluation/cases.csv: model_class}
