"""Compiles a model once, and sends it to the workers of a local Dask cluster."""

from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import weft

DIGITS = Path(__file__).parent.parent / "digits"


def classify(image: NDArray[np.float32], model: weft.Model) -> int:
    return int(model(image).argmax())


def main() -> None:
    # Dask runs the tasks side by side, so each call keeps to one thread.
    model = weft.compile(DIGITS / "digits.onnx", threads=1)
    seven = np.load(DIGITS / "seven.npy")
    images = [seven * ink for ink in (1.0, 0.95, 0.9, 0.85)]
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        # Each worker is sent the machine code and the weights once, and compiles nothing.
        (on_workers,) = client.scatter([model], broadcast=True)
        print(client.gather(client.map(classify, images, model=on_workers)))


if __name__ == "__main__":
    main()
