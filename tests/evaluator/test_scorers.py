import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

from evaluator.scorers import abms_score, abms_scorer, ams_score, ams_scorer
from evaluator.scoring import Challenge
from tests.evaluator.toy import ENTRY, PUBLIC, SOLUTION
from tests.evaluator.worlds import make_spec


@pytest.mark.parametrize(
    ("name", "function", "scorer"),
    [("ams", ams_score, ams_scorer), ("abms", abms_score, abms_scorer)],
)
def test_scorers_match_the_server_and_receive_sample_weights(name, function, scorer):
    yields = {"signal_yield": 60, "background_yield": 3000}
    X, y, w = PUBLIC[["prediction"]].to_numpy(), PUBLIC["label"].to_numpy(), PUBLIC["weight"].values
    expected = Challenge(make_spec(name), SOLUTION).evaluate(ENTRY).public
    assert function(y, X[:, 0], sample_weight=w, **yields) == pytest.approx(expected)

    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scores = cross_val_score(
            model, X, y, scoring=scorer(**yields), cv=KFold(2), params={"sample_weight": w}
        )
    fit, held = next(KFold(2).split(X))
    held_out = model.fit(X[fit], y[fit]).predict_proba(X[held])[:, 1]
    assert scores[0] == pytest.approx(function(y[held], held_out, sample_weight=w[held], **yields))
