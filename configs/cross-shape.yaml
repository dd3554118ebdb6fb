# Face shape from one picture: CCA between pictures and their registered depth maps.
method: cross-shape
image: {crop: face, eye_distance: 0.42, height: 56, width: 48}
components: 32
regularization: 0.001
dataset: {gallery: depth}
