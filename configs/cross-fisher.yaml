# Across modalities and poses: Fisher vectors, less what differs within one person.
method: cross-fisher
image: {crop: auto, eye_distance: 0.33, height: 72, width: 64}
descriptors: {cells: [2, 4, 6], step: 3, components: 64}
pooling: {rows: 4, columns: 1, overlap: 0.3, gaussians: 64}
emphasis: 0.4
dataset: {paired: true}
