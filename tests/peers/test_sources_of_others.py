"""Real torch and Hugging Face datasets, and real S3 and HTTP servers on the loopback address."""

import functools
import http.server
import os
import threading

import fsspec
import numpy as np
import pyarrow as pa
import pytest
import torch
from moto.server import ThreadedMotoServer
from pyarrow import parquet

import minitf as tf

D, gfile = tf.data.Dataset, tf.io.gfile


def test_a_torch_dataset():
    pairs = torch.utils.data.TensorDataset(torch.arange(20.0).reshape(10, 2), torch.arange(10))
    ds = D.from_source(torch.utils.data.Subset(pairs, range(2, 10)))
    assert ds.element_spec == (tf.TensorSpec([2], tf.float32), tf.TensorSpec([], tf.int64))
    ((rows, labels),) = ds.global_shuffle(seed=1).batch(8).as_numpy_iterator()
    assert sorted(labels) == list(range(2, 10)) and (rows[:, 0] == 2 * labels).all()


def test_a_hugging_face_dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    import datasets

    made = datasets.Dataset.from_dict({"text": ["oak", "élm", ""], "ids": [[1], [], [2, 3]]})
    made.save_to_disk(tmp_path / "saved")
    made.to_parquet(tmp_path / "t.parquet")
    spec = {"text": tf.TensorSpec([], tf.string), "ids": tf.TensorSpec([None], tf.int64)}
    for ds in (
        D.from_source(datasets.load_from_disk(tmp_path / "saved"), spec),
        D.from_source(made.with_format("numpy"), spec),
        D.from_arrow(made.data.table),
        D.from_parquet(tmp_path / "t.parquet"),
    ):
        (batch,) = ds.padded_batch(3).as_numpy_iterator()
        assert batch["ids"].tolist() == [[1, 0], [0, 0], [2, 3]]
        assert batch["text"][1] == ds[1]["text"].numpy() == "élm".encode()
    assert D.from_source(made)[0]["ids"].numpy().tolist() == [1]


def test_spawned_torch_workers_run_a_generator():
    spec = tf.TensorSpec([], tf.int64)
    feed = tf.training.to_torch(D.from_generator(lambda: range(4), output_signature=spec))
    loader = torch.utils.data.DataLoader(
        feed, batch_size=None, num_workers=1, multiprocessing_context="spawn"
    )
    assert [int(x) for x in loader] == [0, 1, 2, 3]


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    """Made-up credentials, and no way to look for real ones or to reach another host."""
    server, absent = ThreadedMotoServer("127.0.0.1", 0, verbose=False), tmp_path_factory.mktemp("a")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("AWS_") or name.lower().endswith("_proxy"):
                patch.delenv(name)
        settings = {
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(absent / "config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(absent / "credentials"),
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        patch.setenv("AWS_ENDPOINT_URL", endpoint)
        patch.setitem(fsspec.config.conf, "s3", {"endpoint_url": endpoint})
        fsspec.filesystem("s3").mkdir("trees")
        yield "s3://trees"
        server.stop()


def test_records_on_s3(bucket):
    records = [b"%d" % n * 1000 for n in range(40)]
    for part in range(2):
        with tf.io.TFRecordWriter(f"{bucket}/records/{part}.tfrecord") as writer:
            for record in records[20 * part :][:20]:
                writer.write(record)
    names = D.list_files(f"{bucket}/records/*.tfrecord", shuffle=False)
    assert list(tf.data.TFRecordDataset(names).as_numpy_iterator()) == records
    ds = tf.data.TFRecordDataset(gfile.glob(f"{bucket}/rec*/*"), random_access=True)
    assert sorted(ds.global_shuffle(seed=1).as_numpy_iterator()) == sorted(records)
    tf.io.write_file(f"{bucket}/records/1.tfrecord", "gone")
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"1\.tfrecord.* has changed"):
        list(ds.ignore_errors())


def test_parquet_on_s3(bucket, tmp_path):
    parquet.write_table(pa.table({"n": range(50_000)}), tmp_path / "t", row_group_size=20_000)
    gfile.copy(tmp_path / "t", f"{bucket}/table.parquet")
    ds = D.from_parquet(f"{bucket}/table.parquet").global_shuffle(seed=1).batch(5000)
    assert (np.sort(np.concatenate([batch["n"] for batch in ds])) == np.arange(50_000)).all()


def test_gfile_on_s3(bucket):
    with gfile.GFile(name := f"{bucket}/a/b/x.txt", "w") as file:
        file.write("one\ntwo\n")
    assert gfile.GFile(name).readlines() == ["one\n", "two\n"]
    assert gfile.stat(name).length == 8 and gfile.stat(name).mtime_nsec > 0
    gfile.makedirs(f"{bucket}/a/b")
    gfile.rename(f"{bucket}/a", f"{bucket}/c")
    assert not gfile.exists(f"{bucket}/a") and gfile.isdir(f"{bucket}/c")
    assert [files for *_, files in gfile.walk(f"{bucket}/c")] == [[], ["x.txt"]]
    gfile.rmtree(f"{bucket}/c")
    assert gfile.glob(f"{bucket}/c/*") == []
    for absent in (name, "s3://no-such-bucket/x"):
        with pytest.raises(tf.errors.NotFoundError, match="s3://"):
            tf.io.read_file(absent)


class Flaky(http.server.SimpleHTTPRequestHandler):
    """It heeds no ranges, and misbehaves as its server's `trouble` says."""

    def send_head(self):
        if isinstance(self.server.trouble, int):
            return self.send_error(self.server.trouble)
        return None if self.server.trouble == "silent" else super().send_head()

    def copyfile(self, source, target):
        target.write(source.read(100 if self.server.trouble == "cut" else -1))

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("trouble", ["cut", "silent", 503, 403])
def test_an_http_server_in_trouble_is_not_the_end_of_the_data(tmp_path, trouble):
    (tmp_path / "lines").write_bytes(b"\n".join(lines := [b"%d" % n for n in range(100_000)]))
    handler = functools.partial(Flaky, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        names = [f"http://127.0.0.1:{server.server_port}/{name}" for name in ("lines", "absent")]
        iterator = tf.data.TextLineDataset(names).ignore_errors().as_numpy_iterator()
        server.trouble = trouble
        with pytest.raises((tf.errors.UnavailableError, tf.errors.PermissionDeniedError)):
            next(iterator)
        server.trouble = None
        assert list(iterator) == lines
        server.shutdown()
