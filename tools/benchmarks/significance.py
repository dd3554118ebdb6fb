"""How often the paired test finds a difference between simulated methods.

Each method names a probe after the nearest mean, in a random feature space of its own. So the two
are equally good, but each has its own hard images and its own people who look alike.
"""

from collections import Counter

import numpy as np

from hmmface_cli.evaluation.significance import paired_test
from tools.benchmarks.tables import print_row

COMPARISONS = 2000
IMAGES = 10

CASES = {
    "40 people": {},
    "40 people, few errors": {"noise": 0.3},
    "15 people": {"people": 15, "features": 4, "noise": 0.3},
    "40 people, 4 confusable pairs": {"features": 16, "noise": 0.5, "pairs": 4},
    "40 people, 15 confusable pairs": {"features": 16, "noise": 0.5, "pairs": 15},
    "40 people; unequal, as one method has a quarter more noise": {"handicap": 1.25},
}


def errors(random, training, features, noise, pairs):
    _, people, _ = training.shape
    centres = random.normal(size=(people, features))
    apart = 0.7 * random.random((pairs, 1)) * random.normal(size=(pairs, features))
    centres[1 : 2 * pairs : 2] = centres[0 : 2 * pairs : 2] + apart
    images = centres[:, None] + noise * random.normal(size=(people, IMAGES, features))
    means = np.einsum("spi,pif->spf", training / (IMAGES // 2), images)
    nearness = images.reshape(-1, features) @ means.mT - np.vecdot(means, means)[:, None] / 2
    answers = nearness.argmax(axis=2).reshape(training.shape)
    truth = np.broadcast_to(np.arange(people)[:, None], training.shape)
    wrong = ~training & (answers != truth)
    return Counter(zip(truth[wrong].tolist(), answers[wrong].tolist(), strict=True))


def p_value(random, splits, people=40, features=8, noise=0.45, pairs=0, handicap=1):
    training = random.random((splits, people, IMAGES)).argsort(axis=2) < IMAGES // 2
    methods = (errors(random, training, features, noise * k, pairs) for k in (1, handicap))
    return paired_test(*methods)[2]


def share_significant(splits, comparisons=COMPARISONS, **case):
    random = np.random.default_rng(0)
    return np.mean([p_value(random, splits, **case) < 0.05 for _ in range(comparisons)])


if __name__ == "__main__":
    print_row("Comparisons with p < 0.05, %", "1 split", "20 splits")
    for name, case in CASES.items():
        print_row(name, *(f"{100 * share_significant(n, **case):.1f}" for n in (1, 20)))
