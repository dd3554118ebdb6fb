# The paper exactly as written: a JPEG step, and training image by image, so that
# each image all but erases the one before.
extends: paper
image: {filters: [jpeg, minimum]}
training: {images: one-by-one}
