"""Reads pictures of text with RapidOCR, whose three models come in its wheel."""

import cv2
import numpy as np
from rapidocr import RapidOCR


def picture(lines, width):
    image = np.full((90 * len(lines) + 40, width, 3), 255, np.uint8)
    for row, line in enumerate(lines):
        cv2.putText(image, line, (20, 80 + 90 * row), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (0, 0, 0), 3)
    return image


engine = RapidOCR()
invoice = picture(["Invoice 20931", "Total due: 148.50", "Thank you for your order"], 720)
outputs = [engine(image) for image in (invoice, picture(["Platform 4"], 330))]
results = [(output.txts, output.boxes, output.scores) for output in outputs]
