"""Checks for the workbook of lesson 09."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator

from course.checks import answers
from course.checks.comparing import Check, Inputs, Mistake, Observed, Target, call
from course.checks.verdicts import expect
from course.envs.connect_four import Position, play_match, random_player

from .inputs import expect_repeatable, fraction, numbers
from .tensors import as_tensors, with_gradients

DRAWN_GAME = [int(column) for column in "203524643233626650336001112200111445556454"]


def _game(rng: Generator) -> list[Position]:
    """Every position of a game. One game in four is drawn, which random play hardly ever is."""
    moves = play_match(random_player, random_player, 2, int(rng.integers(2**30))).moves[0]
    moves = DRAWN_GAME if rng.random() < 0.25 else moves
    positions = [Position()]
    for column in moves:
        positions.append(positions[-1].play(column))
    return positions


def _prior(rng: Generator) -> np.ndarray:
    return (1 + rng.multinomial(13, np.full(7, 1 / 7))) / 20


def _visits(rng: Generator) -> np.ndarray:
    return rng.multinomial(9, np.full(7, 1 / 7))


def _node(rng: Generator, lesson: Any, position: Position) -> Any:
    visits = _visits(rng)
    return lesson.Node(position, _prior(rng), visits, visits * rng.integers(-4, 5, 7) / 4)


def _tree(rng: Generator, lesson: Any, position: Position, depth: int) -> Any:
    if not depth and rng.random() < 0.5:
        return lesson.Node(position, _prior(rng))  # a leaf that has had no visit yet
    node = _node(rng, lesson, position)
    for action in np.flatnonzero(position.legal) if depth else []:
        if rng.random() < 0.7 and (child := position.play(action)).outcome is None:
            node.children[int(action)] = _tree(rng, lesson, child, depth - 1)
    return node


def _draw_tree(rng: Generator, lesson: Any) -> Any:
    """Two columns are full, and their counts are as large as any."""
    return _tree(rng, lesson, Position.after(np.repeat(rng.permutation(7)[:2], 6)), depth=2)


def _draw_ucb(rng: Generator, _: Any) -> Inputs:
    visits = rng.integers(5, size=4) * (rng.random() < 0.9)
    return {"total": rng.binomial(visits, 0.5).astype(float), "visits": visits, "c": fraction(rng)}


def _observe_select(select: Callable, inputs: Inputs) -> Observed:
    root = inputs["root"]
    path = select(root, lambda node: node.visits - 9.0)
    pairs = all(isinstance(step, tuple | list) and len(step) == 2 for step in path)
    expect(pairs, "the path should be a list of pairs (node, action).")
    nodes = [root] + [node.children.get(action) for node, action in path[:-1]]
    return {
        "the list of actions on the path": [action for _, action in path],
        "whether each node is the one in which its action is taken": [
            node is wanted for (node, _), wanted in zip(path, nodes, strict=False)
        ],
    }


def _draw_expand(rng: Generator, lesson: Any) -> Inputs:
    *_, earlier, before, end = _game(rng)
    position, reached = (before, end) if rng.random() < 0.5 else (earlier, before)
    prior, value = _prior(rng), fraction(rng)
    return {
        "parent": lesson.Node(position, _prior(rng)),
        "action": int((reached.board != position.board).any(axis=0).argmax()),
        "evaluate": lambda position: (np.roll(prior, position.ply), value / (1 + position.ply % 2)),
    }


def _observe_expand(expand: Callable, inputs: Inputs) -> Observed:
    observed, children = call(expand, inputs), inputs["parent"].children
    observed["the list of actions that have a child"] = [*children]
    for child in children.values():
        observed |= {"the child's board": child.position.board, "the child's prior": child.prior}
    return observed


def _draw_backup(rng: Generator, lesson: Any) -> Inputs:
    path = [
        (_node(rng, lesson, Position()), int(a)) for a in rng.integers(7, size=rng.integers(1, 5))
    ]
    return {"path": iter(path), "value": fraction(rng) * float(rng.choice([-1, 1]))}


def _observe_backup(backup: Callable, inputs: Inputs) -> Observed:
    path = list(inputs["path"])  # drawn as an iterator, which a failed check does not print
    before = [(node.visits[action], node.total[action]) for node, action in path]
    backup(path.copy(), inputs["value"])
    change = np.subtract([(node.visits[a], node.total[a]) for node, a in path], before)
    return {
        "the change in `visits[action]` along the path": change[:, 0],
        "the change in `total[action]` along the path": change[:, 1],
        "the table of all the nodes' visits": [node.visits for node, _ in path],
        "the table of all the nodes' totals": [node.total for node, _ in path],
    }


def _draw_puct(rng: Generator, lesson: Any) -> Inputs:
    node = _node(rng, lesson, Position())
    shown = {f"node.{name}": getattr(node, name) for name in ("prior", "visits", "total")}
    return {"node": node, "c": 1 + fraction(rng), **shown}


def _observe_puct(puct: Callable, inputs: Inputs) -> Observed:
    return call(lambda node, c, *_: puct(node, c), inputs)


def _draw_targets(rng: Generator, _: Any) -> Inputs:
    positions = _game(rng)[-rng.integers(3, 5) :] if rng.random() < 0.5 else _game(rng)
    return {"positions": iter(positions), "visits": [_visits(rng) for _ in positions[1:]]}


def _observe_targets(training_targets: Callable, inputs: Inputs) -> Observed:
    whole = partial(training_targets, list(inputs["positions"]))
    return call(whole, {"visits": inputs["visits"]})


def _observe_losses(losses: Callable, inputs: Inputs) -> Observed:
    observed = dict(
        zip(("the policy loss", "the value loss"), losses(*inputs.values()), strict=True)
    )
    summed = with_gradients(lambda *given: sum(losses(*given)), inputs, ["logits", "value"])
    return observed | summed


def _fake_search(ranks: np.ndarray, positions: list[Position]) -> np.ndarray:
    """Counts that depend on the position, with no ties."""
    expect(len(positions), "`search_all` got no positions: stop when every game is over.")
    expect(all(each.outcome is None for each in positions), "search only games that are not over.")
    return np.array([np.roll(ranks, each.ply // 2) * each.legal for each in positions])


def _draw_self_play(rng: Generator, lesson: Any) -> Inputs:
    config = lesson.Config(games=int(rng.integers(20, 25)), sampled_plies=int(rng.integers(3, 6)))
    return {"ranks": 3 + rng.permutation(7), "config": config, "rng": rng, "lesson": lesson}


def _observe_self_play(self_play: Callable, inputs: Inputs) -> Observed:
    """Its draws may come in any order, so the games are held to the rules and not to ours."""
    ranks, config, rng, lesson = inputs.values()
    batches: Counter[int] = Counter()

    def search_all(positions: list[Position]) -> np.ndarray:
        batches.update({each.ply for each in positions})
        expect(max(batches.values(), default=0) <= 1, "search all the games in one call a ply.")
        return _fake_search(ranks, positions)

    examples = self_play(search_all, config, rng)
    expect(examples is not None, "your function returned None: is `return` missing?")
    expect(hasattr(examples, "board"), "the result should be one `Examples`: use `join`.")
    starts = np.flatnonzero(~examples.board.any(axis=(1, 2)))
    expect(len(starts) == config.games, "return the examples of all `config.games` games.")
    explored: set[int] = set()
    for game in zip(*(np.split(field, starts[1:]) for field in examples), strict=True):
        explored |= _check_game(lesson.Examples(*game), ranks, lesson)
    expect(explored, "the first moves must be drawn at temperature 1, or all games are the same.")
    expect(
        explored == set(range(config.sampled_plies)),
        "the temperature is 1 exactly while `position.ply < config.sampled_plies`, and then 0.",
    )
    few = partial(self_play, partial(_fake_search, ranks), lesson.replace(config, games=3))
    expect_repeatable(lambda rng: few(rng).board, "other games")
    return {}


def _check_game(examples: Any, ranks: np.ndarray, lesson: Any) -> set[int]:
    """The plies at which the move was not the most visited."""
    changes = np.diff(examples.board, axis=0)
    expect((abs(changes).sum(axis=(1, 2)) == 1).all(), "return the examples game by game.")
    moves, positions = changes.any(axis=1).argmax(axis=1), [Position()]
    for column in moves:
        positions.append(positions[-1].play(column))
    visits = _fake_search(ranks, positions)
    end = positions[-1].play(visits[-1].argmax())
    if end.outcome is not None:  # or else the last move was drawn, and is not in the examples
        wanted = lesson.training_targets([*positions, end], list(visits))
        expect(np.allclose(examples.outcome, wanted.outcome), "play every game to its end.")
    expect(
        np.allclose(examples.policy, visits / visits.sum(axis=1, keepdims=True)),
        "keep each position's own visit counts, unchanged by the temperature.",
    )
    ends = any(positions[-1].play(a).outcome is not None for a in np.flatnonzero(visits[-1]))
    expect(ends, "play every game to its end.")
    return set(np.flatnonzero(moves != visits[:-1].argmax(axis=1)).tolist())


def _draw_loop(rng: Generator, lesson: Any) -> Inputs:
    agent = SimpleNamespace(
        config=lesson.Config(games=2, batch_size=int(rng.integers(5, 9)), reuse=3),
        rng=rng,
        search_all=partial(_fake_search, 1 + rng.permutation(7)),
        optimizer=SimpleNamespace(learning_rate=0),
    )
    return {"agent": agent, "learning_rates": [fraction(rng) for _ in range(3)]}


def _observe_loop(alphazero: Callable, inputs: Inputs) -> Observed:
    agent, learning_rates = inputs.values()
    stored: list[Any] = []
    updates, reported = [], []

    def update() -> np.ndarray:
        updates.append((agent.optimizer.learning_rate, len(stored)))
        expect(len(updates) < 10_000, "the loop does not stop.")
        return np.array([len(updates), 0.0])

    def callback(examples: Any, log: list) -> None:
        reported.append([len(examples.board), len(log), np.sum(log)])

    agent.store, agent.update = stored.append, update
    alphazero(agent, iter(learning_rates), callback)
    return {
        "the number of examples stored in each round": [len(each.board) for each in stored],
        "the number of updates": len(updates),
        "the learning rate of each update": [rate for rate, _ in updates],
        "the number of rounds stored before each update": [rounds for _, rounds in updates],
        "what `callback` got (each round's examples, log entries and their sum)": reported,
    }


def _draw_thompson(rng: Generator, _: Any) -> Inputs:
    """Few pulls, so that the prior matters, and unequal ones, so that the uncertainty does."""
    order, many = rng.permutation(3), int(rng.integers(2, 4))
    total, visits = np.array([[0.0, 1, 3 * many], [1, 4, 5 * many]])[:, order]
    return {"total": total, "visits": visits.astype(int), "rng": rng}


def _observe_thompson(thompson: Callable, inputs: Inputs) -> Observed:
    total, visits, rng = inputs.values()
    expect_repeatable(lambda rng: [thompson(total, visits, rng) for _ in range(50)])
    arms = [thompson(total, visits, rng) for _ in range(5000)]
    return {"the share of pulls that each arm gets": np.bincount(arms, minlength=3) / len(arms)}


def _draw_lambda(rng: Generator, _: Any) -> Inputs:
    values = np.tanh(numbers(rng, rng.integers(2, 5))).round(2)
    return {"values": values, "outcome": float(rng.choice([-1, -1, 0])), "decay": fraction(rng)}


CHECKS = {
    "ucb": Check(
        _draw_ucb,
        [
            Mistake("np.inf)", "0)", "an arm that was never pulled gets `np.inf`."),
            Mistake("total / pulls +", "total +", "Q is the *mean* reward: divide by the visits."),
            Mistake("np.log(max(", "(max(", "the logarithm of n is missing."),
            Mistake("1)) / pulls)", "1))) / pulls", "N(a) belongs under the square root."),
            Mistake("c * np.sqrt(", "np.sqrt(c * ", "`c` stands outside the square root."),
        ],
    ),
    "select": Check(
        lambda rng, lesson: {"root": _draw_tree(rng, lesson)},
        [
            Mistake(
                "np.where(node.position.legal, score(node), -np.inf)",
                "score(node)",
                "a full column was chosen: leave out the illegal moves.",
            ),
            Mistake("-np.inf", "0", "scores can be negative, so give illegal moves `-np.inf`."),
            Mistake("score(node)", "score(root)", "score each node on the way, not the root."),
            Mistake("node.children.get(action)", "None", "go on down while there is a child."),
            Mistake("return path", "return path[:-1]", "the path includes the last action too."),
        ],
        _observe_select,
        trials=30,
    ),
    "legal_prior": Check(
        lambda rng, _: {"prior": _prior(rng), "legal": rng.permutation(7) < rng.integers(1, 8)},
        [
            Mistake(" / allowed.sum()", "", "scale what is left so that it sums to 1."),
            Mistake("prior * legal", "prior", "set the illegal moves to 0."),
            Mistake("* legal", "* ~legal", "`legal` is True for the moves to *keep*."),
            Mistake(
                "prior * legal",
                "np.multiply(prior, legal, out=prior)",
                "make a new array: the caller's `prior` has changed.",
            ),
        ],
    ),
    "expand": Check(
        _draw_expand,
        [
            Mistake(" is not None:", ":", "a draw's outcome is 0, and that game is over too."),
            Mistake(
                "return position.outcome",
                "return -position.outcome",
                "`outcome` is already for the player to move: leave its sign to `backup`.",
            ),
            Mistake("return value", "return -value", "leave the change of sign to `backup`."),
            Mistake(
                "legal_prior(prior, position.legal)", "prior", "pass the prior to `legal_prior`."
            ),
            Mistake(
                "evaluate(position)",
                "evaluate(parent.position)",
                "evaluate the position *after* the action.",
            ),
        ],
        _observe_expand,
        trials=80,
    ),
    "backup": Check(
        _draw_backup,
        [
            Mistake("value = -value", "pass", "the sign must change at every ply."),
            Mistake(
                "+= value",
                "-= value",
                "every sign is wrong: the last action on the path gets *minus* `value`.",
            ),
            Mistake("reversed(path)", "path", "start from the end of the path."),
            Mistake("+= value", "= value", "`total` is a sum: add to it."),
            Mistake("node.visits[action] += 1", "pass", "count the visit."),
        ],
        _observe_backup,
    ),
    "puct": Check(
        _draw_puct,
        [
            Mistake("c * node.prior", "c", "weight the second term by the prior."),
            Mistake("1 + node.visits.sum()", "node.visits.sum()", "add 1 under the square root."),
            Mistake(
                "np.maximum(node.visits, 1)", "(1 + node.visits)", "Q divides by N, not 1 + N."
            ),
            Mistake("return q", "return -q", "`total` is already for this node's player."),
            Mistake(
                "np.maximum(node.visits, 1)", "node.visits", "Q is 0 for an action without visits."
            ),
        ],
        _observe_puct,
    ),
    "visit_policy": Check(
        lambda rng, _: {
            "visits": _visits(rng),
            "temperature": float(rng.choice([0, 0, 0.5, 1, 2])),
        },
        [
            Mistake("(1 / temperature)", "temperature", "the exponent is 1 / T."),
            Mistake(
                "visits == visits.max()",
                "np.arange(7) == visits.argmax()",
                "at temperature 0, tied moves share the probability.",
            ),
            Mistake("weights / weights.sum()", "weights / 1", "the probabilities must sum to 1."),
            Mistake(
                "(visits / visits.max()) ** (1 / temperature)",
                "np.exp(visits / temperature)",
                "this is a power of the counts, and not a softmax.",
            ),
        ],
        trials=60,
    ),
    "encode": Check(
        lambda rng, _: {
            "boards": np.array([p.board for p in _game(rng)[rng.integers(1, 4) :][:3]])
        },
        [
            Mistake("1, -1)", "1, 1)", "plane 0 holds the discs of the player to move, X or O."),
            Mistake("1, -1)", "-1, 1)", "the planes are swapped: the mover's discs come first."),
            Mistake("axis=(1, 2), ", "", "each board has its own mover: sum over axes 1 and 2."),
        ],
        trials=6,
    ),
    "training_targets": Check(
        _draw_targets,
        [
            Mistake(" * (-1) ** (end.ply - each.ply)", "", "z changes its sign with every ply."),
            Mistake(
                "end.outcome *",
                "-end.outcome *",
                "every sign is wrong: `outcome` is -1 for the loser, who would move next.",
            ),
            Mistake(
                "end.outcome * (-1) ** (end.ply - each.ply)",
                "end.outcome * (-1) ** end.ply",
                "z is for the player to move in each position, and not always for X.",
            ),
            Mistake("end.outcome *", "-1.0 *", "a draw gives 0 to both players."),
            Mistake("(counts, 1)", "(counts, 0)", "the policy's target has temperature 1."),
        ],
        _observe_targets,
        trials=30,
    ),
    "losses": Check(
        lambda rng, _: as_tensors(
            logits=numbers(rng, 2, 7),
            value=np.tanh(numbers(rng, 2)).round(2),
            policy=np.array([_prior(rng), _visits(rng) / 9]),
            outcome=rng.choice([-1, 1], 2),
        ),
        [
            Mistake("-tf.reduce_sum", "tf.reduce_sum", "the cross-entropy has a minus sign."),
            Mistake("-tf.reduce_sum", "-tf.reduce_mean", "sum over the actions."),
            Mistake("log_softmax", "softmax", "use the *logarithm* of the probabilities."),
            Mistake("tf.reduce_mean", "tf.reduce_sum", "average both losses over the batch."),
            Mistake("(outcome - value) ** 2", "abs(outcome - value)", "square the value's error."),
        ],
        _observe_losses,
        trials=3,
    ),
    "self_play": Check(
        _draw_self_play,
        [
            Mistake("= 1 if", "= 0 if", "the first moves must be drawn at temperature 1"),
            Mistake("else 0", "else 1", "and then 0"),
            Mistake("ply <", "ply <=", "exactly while `position.ply < config.sampled_plies`"),
            Mistake(
                "visits.append(counts)",
                "visits.append(visit_policy(counts, temperature))",
                "unchanged by the temperature",
            ),
            Mistake("game[0][-1].outcome is None", "game[0][-1].ply < 42", "not over"),
            Mistake("rng.choice", "np.random.default_rng().choice", "draw from `rng` alone"),
        ],
        _observe_self_play,
        trials=2,
        compares=False,
    ),
    "alphazero": Check(
        _draw_loop,
        [
            Mistake(
                "agent.optimizer.learning_rate = learning_rate",
                "pass",
                "set the optimiser's learning rate in each round.",
            ),
            Mistake("agent.store(examples)", "pass", "store the examples before the updates."),
            Mistake("len(examples.board)", "len(examples)", "`len(examples)` counts its fields."),
            Mistake("config.reuse * ", "", "multiply the number of updates by `config.reuse`."),
        ],
        _observe_loop,
        trials=3,
    ),
    "thompson": Check(
        _draw_thompson,
        [
            Mistake("1 + visits - total", "1 + visits", "the second parameter counts *failures*."),
            Mistake(
                "rng.beta(1 + total, 1 + visits - total)",
                "((1 + total) / (2 + visits))",
                "draw from each posterior: its mean alone never explores.",
            ),
            Mistake("argmax", "argmin", "pull the arm with the highest draw."),
        ],
        _observe_thompson,
        trials=2,
        tolerance=0.05,
    ),
    "principal_variation": Check(
        lambda rng, lesson: {"root": _draw_tree(rng, lesson)},
        [
            Mistake("node.visits.argmax()", "node.total.argmax()", "follow the visit counts."),
            Mistake("node.children.get(action)", "None", "go on down while there is a child."),
            Mistake(" and node.visits.any()", "", "a node without visits has no best move."),
        ],
        lambda function, inputs: {"the list of moves": function(inputs["root"])},
    ),
    "lambda_targets": Check(
        _draw_lambda,
        [
            Mistake("- decay *", "+ decay *", "the next target is the other player's: negate it."),
            Mistake("(1 - decay) * ", "", "the two weights must sum to 1."),
            Mistake("reversed(range(len(values)))", "range(len(values))", "start from the end."),
        ],
    ),
}


def _test_score(student: Any, run: Any) -> float:
    """Trained by the student's loop, and tested with the student's search."""
    worked = answers.lesson_named("09_self_play_connect_four").worked
    agent = student.Agent(student.Config(), 0)
    student.train(run, "AlphaZero", 0, agent, worked.STEPS, 8, worked.STOP_AT)
    player = student.single_tree_player(agent, worked.TEST_SIMULATIONS)
    return worked.points(player, depth=4, games=200).mean()


TARGET = Target(
    "score_vs_depth4",
    _test_score,
    limit=0.85,
    higher_is_better=True,
    exercises=[
        "select",
        "legal_prior",
        "expand",
        "backup",
        "puct",
        "visit_policy",
        "encode",
        "training_targets",
        "losses",
        "self_play",
        "alphazero",
    ],
)
