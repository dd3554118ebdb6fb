# Across modalities and poses: Fisher vectors, less what differs within one person.
method: cross-fisher
image: {crop: auto, eye_distance: 0.33, height: 72, width: 64}
gradients: {cells: [2, 4, 6], step: 3, components: 64, rows: 4, columns: 1, gaussians: 64}
emphasis: 0.4
dataset: {paired: true}
