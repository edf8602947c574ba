"""anndata reads our copy of an .h5ad file as the same data."""

WRITE_CONVERT_AND_COMPARE = """
import subprocess, sys, warnings
import anndata, numpy as np, pandas as pd, scipy.sparse, zarr

warnings.simplefilter("ignore")
omnizarr, folder = sys.argv[1:]
chance = np.random.default_rng(0)
cells = pd.DataFrame(
    {
        "kind": pd.Categorical(["B", "T", None, "B", "Tü"], ordered=True),
        "count": pd.array([1, None, 3, 4, 5], "Int32"),
        "kept": [True, False, True, True, False],
        "note": ["a", "", "ccc", "é", "e"],
    },
    index=[f"cell{i}" for i in range(5)],
)
ranking = {
    "names": np.array([("gene22", "é"), ("g4", "")], [("0", object), ("T cell", object)]),
    "scores": np.array([(1.5, -1), (np.nan, 2)], [("0", "f4"), ("T cell", "f4")]),
    "mixed": np.array([("x", 7, True)], [("name", object), ("n", "i8"), ("is", "?")]),
    "params": {"method": "t-test", "use_raw": False, "layer": None, "alpha": 0.05},
}
data = anndata.AnnData(
    scipy.sparse.random(5, 4, 0.5, "csr", "f4", random_state=0),
    obs=cells,
    var=pd.DataFrame(index=list("wxyz")),
    obsm={"umap": chance.random((5, 2))},
    layers={"dense": chance.integers(0, 9, (5, 4))},
    uns={"rank_genes_groups": ranking, "colours": np.array(["#f00", "#0f0"], object), "none": []},
)
data.raw = data.copy()
data.write_h5ad(f"{folder}/cells.h5ad", compression="gzip")
data.write_zarr(f"{folder}/theirs.zarr")
expected = anndata.read_h5ad(f"{folder}/cells.h5ad")


def assert_same(found, wanted):
    assert type(found) is type(wanted), (found, wanted)
    if isinstance(wanted, pd.DataFrame):
        pd.testing.assert_frame_equal(found, wanted)
    elif scipy.sparse.issparse(wanted):
        assert_same(found.toarray(), wanted.toarray())
    elif hasattr(wanted, "keys"):
        assert set(found) == set(wanted)
        for key in wanted:
            assert_same(found[key], wanted[key])
    elif isinstance(wanted, np.ndarray):
        assert found.dtype == wanted.dtype or (found.dtype.kind, wanted.dtype.kind) == ("T", "O")
        assert repr(found.tolist()) == repr(wanted.tolist())
    else:
        assert found == wanted


for version in "23":
    out = f"{folder}/v{version}.zarr"
    command = [omnizarr, "convert", f"{folder}/cells.h5ad", out, "--format", version]
    subprocess.run(command, check=True)
    found = anndata.read_zarr(out)
    for name in ("X", "obs", "var", "obsm", "layers", "uns"):
        assert_same(getattr(found, name), getattr(expected, name))
    assert_same(found.raw.X, expected.raw.X)
    names = "uns/rank_genes_groups/names"
    assert zarr.open(out)[names].dtype == zarr.open(f"{folder}/theirs.zarr")[names].dtype
    print(found.uns["rank_genes_groups"]["names"].tolist())
"""


def test_anndata_reads_a_converted_h5ad_as_the_same_data(omnizarr, peer_python, tmp_path):
    printed = peer_python("datasets", WRITE_CONVERT_AND_COMPARE, omnizarr.path, tmp_path)
    assert printed.splitlines()[-1] == "[('gene22', 'é'), ('g4', '')]"
    assert '"cf-' not in omnizarr("validate", tmp_path / "v2.zarr", "--json").stdout
