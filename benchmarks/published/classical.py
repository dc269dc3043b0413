"""Trains classical models on seeded data, and exports them with their usual converters."""

from typing import Any

import numpy as np
import numpy.typing as npt
import onnx

FEATURES = 20
_TRAINING_ROWS = 5000


def _data() -> tuple[npt.NDArray[np.float32], npt.NDArray[np.int64]]:
    from sklearn.datasets import make_classification

    x, y = make_classification(
        _TRAINING_ROWS + 1000, FEATURES, n_informative=10, n_classes=3, random_state=0
    )
    return x.astype(np.float32), y


def unseen_rows(count: int) -> npt.NDArray[np.float32]:
    return _data()[0][_TRAINING_ROWS:][:count]


def _fitted(estimator: Any, labels: list[str] | None = None) -> Any:
    x, y = _data()
    targets = y if labels is None else np.array(labels)[y]
    return estimator.fit(x[:_TRAINING_ROWS], targets[:_TRAINING_ROWS])


def _from_scikit_learn(estimator: Any) -> onnx.ModelProto:
    import skl2onnx

    fitted = _fitted(estimator, ["low", "middle", "high"])
    model: onnx.ModelProto = skl2onnx.to_onnx(fitted, unseen_rows(1), target_opset=18)
    return model


def _from_booster(converter: str, estimator: Any) -> onnx.ModelProto:
    import onnxmltools
    from onnxmltools.convert.common.data_types import FloatTensorType

    inputs = [("X", FloatTensorType([None, FEATURES]))]
    model: onnx.ModelProto = getattr(onnxmltools, converter)(
        _fitted(estimator), initial_types=inputs
    )
    return model


def random_forest() -> onnx.ModelProto:
    from sklearn.ensemble import RandomForestClassifier

    return _from_scikit_learn(RandomForestClassifier(random_state=0))


def logistic_pipeline() -> onnx.ModelProto:
    from sklearn import impute, linear_model, pipeline, preprocessing

    steps = impute.SimpleImputer(), preprocessing.StandardScaler()
    return _from_scikit_learn(pipeline.make_pipeline(*steps, linear_model.LogisticRegression()))


def xgboost() -> onnx.ModelProto:
    from xgboost import XGBClassifier

    return _from_booster("convert_xgboost", XGBClassifier(random_state=0))


def lightgbm() -> onnx.ModelProto:
    from lightgbm import LGBMClassifier

    return _from_booster("convert_lightgbm", LGBMClassifier(random_state=0, verbose=-1))
