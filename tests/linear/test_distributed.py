"""Dask collections, in this process and on a cluster of two worker processes."""

import os

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from reference import InputError, fit_linear
from tests.linear.problems import noisy

X, Y = noisy(3000, 4)
WEIGHTS = np.abs(X[:, 0])
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "g": np.repeat([*"zyx"], 1000), "y": Y})


@pytest.fixture
def here():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2, timeout=120)
        yield connected


def same_bits(first, second):
    return first == second and first.summary() == second.summary()


@pytest.mark.usefixtures("client")
def test_a_cluster_gives_the_same_bits_for_any_chunking():
    whole = fit_linear(X, Y, WEIGHTS)
    for chunks, target_chunks in [((3000, 4), 3000), ((700, 3), 450), (((1, 0, 2999), 4), 1500)]:
        arrays = da.from_array(X, chunks), da.from_array(Y, target_chunks), da.from_array(WEIGHTS)
        assert same_bits(fit_linear(*arrays), whole)


def test_a_worker_lost_in_mid_fit_changes_no_bit(client, tmp_path):
    marker = tmp_path / "lost"

    def fail_once(block, block_id):
        if block_id[0] == 7 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os._exit(1)  # with whatever sums this worker holds
        return block

    workers = client.run(os.getpid).values()
    rows = da.from_array(X, (200, 4)).map_blocks(fail_once, meta=X[:0])
    assert same_bits(fit_linear(rows, da.from_array(Y, 200)), fit_linear(X, Y))
    assert int(marker.read_text()) in workers


@pytest.mark.usefixtures("here")
def test_frames_whose_partitions_differ_in_levels_and_length():
    frame = dd.from_pandas(FRAME, npartitions=7)
    kept, rows = frame[frame.g != "y"], FRAME[FRAME.g != "y"]
    whole = fit_linear(rows[["a", "g"]], rows.y)
    for y in (kept.y, kept.y.repartition(npartitions=2), rows.y, kept.y.to_dask_array()):
        assert same_bits(fit_linear(kept[["a", "g"]], y), whole)
    shuffled = kept.shuffle("b")
    assert same_bits(fit_linear(shuffled[["a", "g"]], shuffled.y), whole)


@pytest.mark.usefixtures("here")
def test_arrays_of_unknown_length():
    rows, y = da.from_array(X, (500, 4)), da.from_array(Y, 700)
    fit = fit_linear(rows[rows[:, 0] > 0], y[da.from_array(X[:, 0] > 0, 700)])
    assert fit == fit_linear(X[X[:, 0] > 0], Y[X[:, 0] > 0])


@pytest.mark.usefixtures("here")
def test_partitions_that_are_as_many_but_cut_elsewhere():
    frame = dd.from_pandas(FRAME, npartitions=2)
    y = da.from_array(Y, ((1000, 2000),))
    assert fit_linear(frame[["a"]], y) == fit_linear(FRAME[["a"]], Y)


@pytest.mark.usefixtures("here")
def test_decimals_are_read_in_the_targets_own_precision():
    y = Y.round(2).astype(np.float32)
    fit = fit_linear(da.from_array(X.round(1), (1000, 4)), y, decimals=True)
    assert fit == fit_linear(X.round(1), Y.round(2), decimals=True)


@pytest.mark.usefixtures("here")
def test_a_frame_is_predicted_by_its_names():
    fit = fit_linear(FRAME[["a", "b"]], Y)
    found = fit.predict(dd.from_pandas(FRAME[["b", "a"]], npartitions=2))
    assert found.tolist() == fit.predict(X[:, :2]).tolist()


@pytest.mark.usefixtures("here")
def test_bad_input_names_its_partition():
    rows = X.copy()
    rows[2005, 1] = np.nan
    with pytest.raises(InputError, match="partition 2: column 1, row 5 is missing"):
        fit_linear(da.from_array(rows, (1000, 4)), Y)
    with pytest.raises(InputError, match="y has 10 rows, but X has 3000"):
        fit_linear(da.from_array(X, (1000, 4)), da.from_array(Y[:10]))
    with pytest.raises(InputError, match="y must hold one value for each row"):
        fit_linear(da.from_array(X, (1000, 4)), da.from_array(X, (1000, 2)))
