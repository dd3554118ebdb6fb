"""`HiddenMarkovModels` beside hmmlearn's faster mode, and beside dynamax if that is installed.

Prints processor times as CSV. All sides start from the same parameters, on sequences that were
drawn from them, and fit for three iterations. dynamax is compiled beforehand, in its default single
precision. To run some cases only, name values of the first four columns: `gaussian 7 1x1000`.
"""

import contextlib
import itertools
import logging
import sys
import time
from importlib.util import find_spec

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM

from hmmface_cli import HiddenMarkovModels, Mixtures
from tools.benchmarks.timing import best_seconds, seconds

ITERATIONS, SYMBOLS, DIMENSIONS = 3, 20, 3
COLUMNS = {
    "emissions": ["discrete", "gaussian"],
    "topology": ["ergodic", "left-right"],
    "states": ["2", "7", "50"],
    "shape": ["1x10", "1x1000", "1x100000", "1x1000000", "10000x10"],
}
TASKS = "fit", "score", "decode", "posteriors"


def random_parameters(emissions, topology, states, steps):
    random = np.random.default_rng(0)
    if topology == "ergodic":
        start = np.full(states, 1 / states)
        matrix = 0.8 * np.eye(states) + 0.2 * random.dirichlet(np.ones(states), states)
    else:
        start, move = np.eye(states)[0], min(states / steps, 0.5)
        matrix = (1 - move) * np.eye(states) + move * np.eye(states, k=1)
        matrix[-1, -1] = 1
    if emissions == "discrete":
        return start, matrix, random.dirichlet(np.ones(SYMBOLS), states)
    return start, matrix, 2 * random.normal(size=(states, DIMENSIONS))


def our_models(emissions, start, matrix, table):
    table = table[None]
    if emissions == "gaussian":
        means = table[:, :, None]
        table = Mixtures(np.ones(means.shape[:-1]), means, np.ones_like(means))
    keywords = {"max_iterations": ITERATIONS, "tolerance": 0}
    return HiddenMarkovModels.from_parameters([start], [matrix], table, **keywords)


def our_tasks(parameters, data, lengths):
    trained, models = our_models(*parameters), our_models(*parameters)
    methods = trained.fit, models.score, models.decode, models.posteriors
    return [lambda method=method: method(data, lengths=lengths) for method in methods]


def hmmlearn_tasks(parameters, data, lengths, mode):
    emissions, start, matrix, table = parameters
    shared = {"n_iter": ITERATIONS, "tol": -np.inf, "init_params": "", "implementation": mode}

    def reset(peer):
        peer.startprob_, peer.transmat_ = start, matrix
        if emissions == "discrete":
            peer.emissionprob_ = table
        else:
            peer.means_, peer.covars_ = table, np.ones_like(table)
        return peer

    def new():
        if emissions == "discrete":
            return reset(CategoricalHMM(len(start), n_features=SYMBOLS, **shared))
        return reset(GaussianHMM(len(start), **shared))

    trained, peer = new(), new()
    methods = lambda *given: reset(trained).fit(*given), peer.score, peer.decode, peer.predict_proba
    return [lambda method=method: method(data, lengths) for method in methods]


def dynamax_tasks(parameters, data, lengths):
    import jax
    from dynamax import hidden_markov_model as dynamax

    emissions, start, matrix, table = parameters
    chain = {"initial_probs": start, "transition_matrix": matrix}
    if emissions == "discrete":
        model = dynamax.CategoricalHMM(len(start), 1, SYMBOLS)
        chain["emission_probs"] = table[:, None]
    else:
        model = dynamax.DiagonalGaussianHMM(len(start), DIMENSIONS)
        chain |= {"emission_means": table, "emission_scale_diags": np.ones_like(table)}
    first, properties = model.initialize(**jax.tree.map(jax.numpy.asarray, chain))
    batch = jax.numpy.asarray(data.reshape(len(lengths), lengths[0], -1))

    def fit(given, batch):  # `fit_em` would compile again at every call.
        state = model.initialize_m_step_state(given, properties)
        for _ in range(ITERATIONS):
            counts, _ = jax.vmap(model.e_step, (None, 0))(given, batch)
            given, state = model.m_step(given, properties, counts, state)
        return given

    def posteriors(given, sequence):
        return model.smoother(given, sequence).smoothed_probs

    others = model.marginal_log_prob, model.most_likely_states, posteriors
    methods = map(jax.jit, [fit, *(jax.vmap(method, (None, 0)) for method in others)])
    return [lambda m=method: jax.block_until_ready(m(first, batch)) for method in methods]


def compare(emissions, topology, states, shape):
    count, steps = map(int, shape.split("x"))
    parameters = emissions, *random_parameters(emissions, topology, int(states), steps)
    source, random = our_models(*parameters), np.random.default_rng(1)
    drawn = [source.sample(steps, random_state=random)[0] for _ in range(count)]
    data = parameters, np.concatenate(drawn).reshape(count * steps, -1), np.full(count, steps)
    work = count * steps * int(states)
    rounds = 30 if work < 10**4 else 3 if work < 10**6 else 1

    def timed(*works):
        return best_seconds(*works, rounds=rounds, clock=time.process_time)

    def beside_hmmlearn(ours, *modes):
        """Logarithms are far the slower mode of a large case, and timed only if scaling fails."""
        runs = []
        for mode in modes:
            with contextlib.suppress(ValueError):  # It fails on underflow or on unused states.
                if work < 10**5 or (rounds > 1 and not runs):
                    runs.append(timed(ours, mode))
                elif not runs:
                    runs.append([*timed(ours), seconds(mode, time.process_time)])
        return min(runs, key=lambda run: run[1], default=None) or [*timed(ours), np.nan]

    sides = our_tasks(*data), hmmlearn_tasks(*data, "scaling"), hmmlearn_tasks(*data, "log")
    times = [beside_hmmlearn(*works) for works in zip(*sides, strict=True)]
    dynamax = [np.nan] * len(TASKS)
    if find_spec("dynamax") and topology == "ergodic" and work < 10**7:
        # It is timed apart, as its threads spin, and short work by the clock, as they report late.
        clock = time.perf_counter if work < 10**5 else time.process_time
        dynamax = [best_seconds(f, rounds=rounds, clock=clock)[0] for f in dynamax_tasks(*data)]
    for task, (own, peer), other in zip(TASKS, times, dynamax, strict=True):
        ratios = ["" if np.isnan(spent) else f"{spent / own:.1f}" for spent in (peer, other)]
        print(emissions, topology, states, shape, task, f"{own * 1e3:.3g}", *ratios, sep=",")
    sys.stdout.flush()


def main(chosen):
    logging.disable()
    print(*COLUMNS, "task", "milliseconds", "times_hmmlearn", "times_dynamax", sep=",")
    values = [[one for one in column if one in chosen] or column for column in COLUMNS.values()]
    for case in itertools.product(*values):
        with np.errstate(all="ignore"):
            compare(*case)


if __name__ == "__main__":
    main(sys.argv[1:])
