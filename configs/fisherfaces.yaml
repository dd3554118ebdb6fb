# Baseline: the nearest image in Fisher's discriminants (Belhumeur et al., 1997).
method: fisherfaces
image: {height: 64, width: 64}
principal_components: null  # images − people
components: null  # people − 1
distance: euclidean
