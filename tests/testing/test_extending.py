"""Ops and stages made of what `tf.extend` offers, and the results of exploring and training."""

import numpy as np

import minitf as tf
from minitf import extend, testing


class Cube(extend.Elementwise):
    arity = 1

    def kernel(self, x):
        return x * x * x

    def partials(self, dy, y, x):
        return (3 * dy * x * x,)

    @classmethod
    def example(cls, draw):
        return cls(), extend.Within(draw.spec([tf.float64]), -2, 2)


class Doubled(extend.Composed):
    def lower(self, x):
        return x + x

    @classmethod
    def example(cls, draw):
        return cls(), extend.OneOf(draw.spec([tf.int32]), [1, 5])


class Squares(extend.DatasetOp):
    source: extend.DatasetOp

    def infer_bounds(self):
        return self.source.bounds * extend.Bounds.exactly(1)

    def read(self, cursor, need, room):
        assert isinstance(cursor, extend.Cursor)
        chunk = yield cursor.source.read(need, room)
        return extend.Chunk((chunk.columns[0] ** 2,), len(chunk)) if chunk else extend.END


def test_an_op_gets_its_rules_from_its_family():
    for kind in (Cube, Doubled):
        testing.check_op(kind, 5)
    least = extend.Draw(lambda low, high: low)
    assert Cube.example(least)[1].spec == tf.TensorSpec([], tf.float64)


def test_an_op_with_effects_runs_even_if_its_result_is_unused():
    seen = []

    class Note(extend.Op):
        effect = extend.Effect.WRITES

        def kernel(self, x):
            seen.append(int(x))
            return x

        def infer(self, x):
            return x.spec

    list(tf.data.Dataset.range(9).map(lambda x: (Note()(x), x)[1]).take(2))
    assert seen == [0, 1]


def test_a_stage_makes_its_own_chunks():
    numbers = tf.data.Dataset.range(4)
    squares = tf.data.Dataset.from_op(Squares, numbers.element_spec, source=numbers)
    assert list(squares.as_numpy_iterator()) == [0, 1, 4, 9] and len(squares) == 4


def test_results_are_of_the_public_classes():
    ds = tf.data.Dataset.range(4)
    assert isinstance(tf.explore.draw(ds), tf.explore.Picture)
    assert isinstance(tf.explore.profile(ds), tf.explore.Profile)
    assert isinstance(next(tf.explore.steps(lambda x: x + x, 1)), tf.explore.Step)
    assert "fadd" in tf.explore.native_code(lambda x: x * x + x, tf.ones([4096]))
    history = tf.training.fit(tf.reduce_sum, np.ones(4), epochs=1, verbose=False)
    assert isinstance(history, tf.training.History)
