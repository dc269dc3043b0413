"""Embeds sentences with fastembed and MiniLM."""

import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

NAME = "Xenova/all-MiniLM-L6-v2"
SENTENCES = ["A cat sleeps.", "The kitten is asleep.", "Interest rates rose again. " * 20, "é", ""]

TextEmbedding.add_custom_model(
    NAME, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=NAME), dim=384
)
results = np.stack(list(TextEmbedding(NAME).embed(SENTENCES, batch_size=2)))
