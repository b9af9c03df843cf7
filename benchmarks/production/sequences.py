"""Speech, language models, recommendation and robotics."""

import numpy as np

from production.data import SAMPLE_RATE, records, token_rows, wav_files, workload


@workload(random=True)
def speech(tf, folder, how):
    def log_mel(path):
        audio, _ = tf.audio.decode_wav(tf.io.read_file(path), desired_channels=1)
        spectrum = tf.signal.stft(tf.squeeze(audio, -1), 400, 160, fft_length=512)
        to_mel = tf.signal.linear_to_mel_weight_matrix(80, 257, SAMPLE_RATE, 20.0, 7600.0)
        return tf.math.log(tf.matmul(tf.square(tf.abs(spectrum)), to_mel) + 1e-6)

    def mask(features):
        fill = tf.reduce_mean(features)
        for axis, widest in [(0, 30), (0, 30), (1, 15), (1, 15)]:
            length = tf.shape(features)[axis]
            width = tf.random.uniform([], 0, widest, tf.int32)
            start = tf.random.uniform([], 0, length - width, tf.int32)
            hidden = tf.logical_and(tf.range(length) >= start, tf.range(length) < start + width)
            features = tf.where(tf.expand_dims(hidden, 1 - axis), fill, features)
        return {"features": features, "frames": tf.shape(features)[0]}

    lengths = np.random.default_rng(0).integers(SAMPLE_RATE, 6 * SAMPLE_RATE, 160)
    ds = tf.data.Dataset.from_tensor_slices(wav_files(folder, lengths)).shuffle(128, seed=0)
    ds = ds.map(log_mel, **how).map(mask, **how)
    return ds.bucket_by_sequence_length(lambda row: row["frames"], [250, 450], [32, 16, 8])


@workload()
def packing(tf, folder, how):
    width, names = 256, ["inputs", "targets"]
    keys = [name + suffix for name in names for suffix in ("", "_segments", "_positions")]
    schema = {name: tf.io.VarLenFeature(tf.int64) for name in names}

    def parse(record):
        row = tf.io.parse_single_example(record, schema)
        return {name: tf.cast(tf.sparse.to_dense(row[name]), tf.int32)[:width] for name in names}

    def blank():
        return {key: tf.zeros([0], tf.int32) for key in keys}

    def flush(done, row):
        full = {key: tf.pad(row[key], [[0, width - tf.size(row[key])]]) for key in keys}
        return {key: done[key].write(done[key].size(), full[key]) for key in keys}

    def pack(batch):
        def add(i, segment, row, done):
            sizes = {n: tf.math.count_nonzero(batch[n][i], dtype=tf.int32) for n in names}
            fits = tf.reduce_all([tf.size(row[n]) + sizes[n] <= width for n in names])
            segment, row, done = tf.cond(
                fits, lambda: (segment + 1, row, done), lambda: (1, blank(), flush(done, row))
            )
            more = {}
            for name, size in sizes.items():
                more[name] = batch[name][i, :size]
                more[name + "_segments"] = tf.fill([size], segment)
                more[name + "_positions"] = tf.range(size)
            return i + 1, segment, {key: tf.concat([row[key], more[key]], 0) for key in keys}, done

        done = {
            key: tf.TensorArray(tf.int32, 0, dynamic_size=True, element_shape=[width])
            for key in keys
        }
        scalar = tf.TensorShape([])
        growing = [dict.fromkeys(keys, tf.TensorShape(shape)) for shape in ([None], None)]
        _, _, row, done = tf.while_loop(
            lambda i, *_: i < tf.shape(batch["inputs"])[0],
            add,
            (0, 0, blank(), done),
            shape_invariants=(scalar, scalar, *growing),
        )
        return {key: rows.stack() for key, rows in flush(done, row).items()}

    ds = records(tf, folder, how, token_rows(2_500, 5, 80, names)).map(parse, **how)
    return ds.padded_batch(width).map(pack, **how).unbatch().batch(32)


@workload(random=True)
def span_corruption(tf, folder, how):
    longest, top_sentinel, end = 568, 32_099, 1
    schema = {"text": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)}

    def parse(record):
        return tf.cast(tf.io.parse_single_example(record, schema)["text"], tf.int32)

    def chunks(documents):
        tokens = tf.boolean_mask(documents, documents > 0)
        starts = tf.data.Dataset.range(0, tf.size(tokens, tf.int64) - 32, longest)
        return starts.map(lambda start: tokens[start : start + longest])

    def partition(total, parts):
        cuts = tf.random.shuffle(tf.cast(tf.range(1, total) < parts, tf.int32))
        part = tf.cumsum(tf.concat([[0], cuts], 0))
        return tf.math.segment_sum(tf.ones_like(part), part)

    def hide(tokens, hidden):
        opens = hidden & ~tf.pad(hidden[:-1], [[1, 0]])
        sentinels = top_sentinel + 1 - tf.cumsum(tf.cast(opens, tf.int32))
        kept = tf.boolean_mask(tf.where(opens, sentinels, tokens), opens | ~hidden)
        return tf.concat([kept, [end]], 0)

    def corrupt(tokens):
        length = tf.size(tokens)
        noisy = tf.cast(tf.round(0.15 * tf.cast(length, tf.float32)), tf.int32)
        spans = tf.maximum(noisy // 3, 1)
        runs = tf.stack([partition(length - noisy, spans), partition(noisy, spans)], axis=1)
        starts = tf.cumsum(tf.reshape(runs, [-1]))[:-1]
        switches = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts, length)
        noise = tf.equal(tf.cumsum(switches) % 2, 1)
        return {"inputs": hide(tokens, noise), "targets": hide(tokens, ~noise)}

    ds = records(tf, folder, how, token_rows(1_600, 50, 900, ["text"])).map(parse, **how)
    ds = ds.padded_batch(128).flat_map(chunks).shuffle(1_000, seed=0).map(corrupt, **how)
    return ds.padded_batch(32, {"inputs": [512], "targets": [128]})


@workload()
def clicks(tf, folder, how):
    rng = np.random.default_rng(0)
    counts = np.array(["", "-1", *map(str, range(2_000))], object)
    ids = np.array(["", *(f"{n:08x}" for n in rng.integers(0, 2**32, 100_000))], object)
    for day in range(4):
        labels = rng.choice(["0", "0", "0", "1"], (12_000, 1))
        numbers = counts[(rng.zipf(1.3, (12_000, 13)) - 1) % len(counts)]
        categories = ids[(rng.zipf(1.1, (12_000, 26)) - 1) % len(ids)]
        lines = map("\t".join, np.hstack([labels, numbers, categories]).tolist())
        (folder / f"day_{day}.tsv").write_text("\n".join(lines) + "\n")

    def parse(lines):
        fields = tf.reshape(tf.strings.split(lines, "\t").flat_values, [-1, 40])
        numbers = fields[:, :14]
        numbers = tf.strings.to_number(tf.where(tf.equal(numbers, ""), "0", numbers))
        hashed = [
            tf.strings.to_hash_bucket_fast(tf.strings.join([f"c{i}=", fields[:, i]]), 1_000 * i)
            for i in range(14, 40)
        ]
        dense = tf.math.log(tf.maximum(numbers[:, 1:], 0.0) + 1.0)
        return {"dense": dense, "sparse": tf.stack(hashed, axis=1)}, numbers[:, 0]

    files = tf.data.Dataset.list_files(str(folder / "day_*.tsv"), shuffle=False)
    ds = files.interleave(tf.data.TextLineDataset, cycle_length=4, block_length=16, **how)
    return ds.batch(2_048).map(parse, **how)


@workload()
def trajectories(tf, folder, how):
    history = 6
    rng = np.random.default_rng(0)
    episodes = (
        {
            "camera": rng.bytes(steps * 32 * 32 * 3),
            "joints": rng.random((steps, 14)),
            "action": rng.random((steps, 7)),
            "reward": rng.random(steps),
        }
        for steps in rng.integers(30, 120, 40).tolist()
    )
    schema = {
        "camera": tf.io.FixedLenFeature([], tf.string),
        "joints": tf.io.FixedLenSequenceFeature([14], tf.float32, allow_missing=True),
        "action": tf.io.FixedLenSequenceFeature([7], tf.float32, allow_missing=True),
        "reward": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
    }

    def parse(record):
        row = tf.io.parse_single_example(record, schema)
        camera = tf.reshape(tf.io.decode_raw(row["camera"], tf.uint8), [-1, 32, 32, 3])
        steps = tf.shape(camera)[0]
        return {
            "observation": {"camera": camera, "joints": row["joints"]},
            "action": row["action"],
            "to_go": tf.cumsum(row["reward"], reverse=True),
            "is_last": tf.equal(tf.range(steps), steps - 1),
        }

    def stack(window):
        return tf.data.Dataset.zip(window).batch(history, drop_remainder=True)

    def cut(episode):
        steps = tf.data.Dataset.from_tensor_slices(episode)
        return steps.window(history, shift=1, drop_remainder=True).flat_map(stack)

    def prepare(window):
        camera = tf.cast(window["observation"]["camera"], tf.float32) / 255.0
        action = tf.cast(tf.clip_by_value(window["action"][-1], 0.05, 0.95) * 255.0, tf.int32)
        value = tf.where(window["is_last"][-1], 0.0, window["to_go"][-1])
        return {**window["observation"], "camera": camera}, {"action": action, "value": value}

    ds = records(tf, folder, how, episodes).map(parse, **how).flat_map(cut)
    return ds.shuffle(1_000, seed=0).map(prepare, **how).batch(64)
