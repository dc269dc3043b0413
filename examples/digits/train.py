"""Trains the digit classifier, and writes digits.onnx and seven.npy beside this file.

    pip install -r requirements/export.txt
    python examples/digits/train.py

The data is "Optical Recognition of Handwritten Digits" (E. Alpaydin and C. Kaynak, 1998, UCI
Machine Learning Repository), as bundled with scikit-learn: 1,797 images of 8 by 8 pixels.

The model takes `image`, f32[1, 1, 8, 8] with ink from 0 to 1, and gives `probabilities`,
f32[1, 10], one for each digit.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn

FOLDER = Path(__file__).parent
SEED = 0
EPOCHS = 30
BATCH_SIZE = 64
FULL_INK = 16


def build_network() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 16, kernel_size=3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Conv2d(16, 32, kernel_size=3, padding=1),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(32 * 4 * 4, 10),
    )


def train(network: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-3)
    network.train()
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH_SIZE):
            optimizer.zero_grad()
            logits = network(images[batch])
            nn.functional.cross_entropy(logits, labels[batch], label_smoothing=0.02).backward()
            optimizer.step()
    network.eval()


def export(network: nn.Module, example: torch.Tensor, path: Path) -> None:
    torch.onnx.export(
        nn.Sequential(network, nn.Softmax(dim=1)).eval(),
        (example,),
        path,
        input_names=["image"],
        output_names=["probabilities"],
        external_data=False,
        verbose=False,
    )
    # The exporter notes a stack trace on each node, with paths of the machine that it ran on.
    model = onnx.load(path)
    for node in model.graph.node:
        node.ClearField("metadata_props")
    onnx.save(model, path)


def main() -> None:
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # The order of a sum, and so the weights, would vary with threads.

    pixels, digits = load_digits(return_X_y=True)
    images = (pixels / FULL_INK).astype(np.float32).reshape(-1, 1, 8, 8)
    train_images, test_images, train_labels, test_labels = map(
        torch.from_numpy,
        train_test_split(images, digits, test_size=0.2, stratify=digits, random_state=SEED),
    )

    network = build_network()
    train(network, train_images, train_labels)
    correct = int((network(test_images).argmax(dim=1) == test_labels).sum())
    print(f"{correct} of {len(test_labels)} held-out images are classified correctly")

    seven = test_images[test_labels == 7][:1]
    np.save(FOLDER / "seven.npy", seven.numpy())
    export(network, seven, FOLDER / "digits.onnx")


if __name__ == "__main__":
    main()
