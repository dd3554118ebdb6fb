# For photographs from the wild: an HMM aligns each face, and a background of
# many people teaches how to compare its gradients.
method: wild
image: {crop: auto, eye_distance: 0.18}
