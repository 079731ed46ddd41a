import numpy as np
import pytest

from lp_attention.detection.eigen.locations import Cells, Extent, Location
from lp_attention.detection.eigen.pca_lrim import LocationModel, Moments, lrim


@pytest.fixture
def sets():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(150, 150)) * 0.9 ** np.arange(150)[:, None]
    faces = 100 + rng.normal(size=(130, 150)) @ mixing + mixing[:3].sum(0)
    others = 100 + rng.normal(size=(64, 150)) @ mixing * 1.5
    return faces, others, 100 + rng.normal(size=(200, 150)) @ mixing * 2


def fit(faces, others, share):
    return LocationModel.fit(Moments.of(faces), Moments.of(faces[:50]), Moments.of(others), share)


@pytest.mark.parametrize("share", [0.3, 0.7, 0.99])
def test_folded_and_unfolded_scores_agree_with_scikit_learn(sets, share):
    pytest.importorskip("sklearn")
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression

    faces, others, test = sets
    pca = PCA(share, svd_solver="full").fit(faces)
    indicators = np.eye(2)[[0] * 50 + [1] * 64]
    regression = LinearRegression().fit(pca.transform(np.vstack([faces[:50], others])), indicators)
    expected = regression.predict(pca.transform(test))

    model = fit(faces, others, share)
    weights, bias = model.fold()
    assert len(model.eigenvectors) == pca.n_components_
    assert model.outputs(test) == pytest.approx(expected, abs=1e-7)
    assert test @ weights + bias == pytest.approx(expected[:, 0] - expected[:, 1], abs=1e-7)
    assert (model.accepts(test) == (expected.argmax(1) == 0)).all()


def test_mapping_moments_is_the_same_as_mapping_every_image(sets):
    faces, others, test = sets
    mapping = np.random.default_rng(1).random((40, 150))
    direct = fit(faces @ mapping.T, others @ mapping.T, 0.9)
    moments = [Moments.of(images).mapped(mapping) for images in (faces, faces[:50], others)]
    features = test @ mapping.T
    assert LocationModel.fit(*moments, 0.9).outputs(features) == pytest.approx(
        direct.outputs(features), abs=1e-7
    )


def test_lrim_fits_fewer_exemplars_than_features_with_constant_and_repeated_ones():
    x = np.random.default_rng(2).normal(size=(8, 20))
    x[:, 0], x[:, 1] = 0, x[:, 2]
    coefficients = lrim([Moments.of(x[:5]), Moments.of(x[5:])])
    outputs = coefficients[0] + x @ coefficients[1:]
    assert outputs == pytest.approx(np.eye(2)[[0] * 5 + [1] * 3], abs=1e-6)
    assert np.abs(coefficients).max() < 2


def test_weights_make_up_for_receptive_field_size_and_fade_towards_the_background():
    retina = Cells.log_polar(10, 60, 128)
    near, far = (Location.under(Extent(x, 0, 30, 40), retina) for x in (30, 90))
    assert len(near.cells) > 5 * len(far.cells)
    assert near.weights @ near.weights == pytest.approx(far.weights @ far.weights, rel=0.05)
    density = far.weights**2 / retina.areas[far.cells]
    distance = np.linalg.norm((retina.middles[far.cells] - (90, 0)) / (15, 20), axis=1)
    assert density[distance > 1].max() < 0.3 * density[distance < 0.3].min()


@pytest.mark.parametrize(
    ("box", "visible"),
    [(Extent(0, 0, 40, 40), 1 - np.pi * 10**2 / 40**2), (Extent(190, 0, 40, 40), 0.5)],
    ids=["blind spot", "rim"],
)
def test_a_location_has_only_the_cells_that_the_retina_has(box, visible):
    retina = Cells.log_polar(10, 240, 512)
    area = retina.areas[Location.under(box, retina).cells].sum()
    assert area / (box.width * box.height) == pytest.approx(visible, abs=0.04)
